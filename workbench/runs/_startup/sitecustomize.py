"""Log what a sweep's kernel and its Python subprocesses read, for ``runs._inputs``.

Python imports this file at startup, because the runner puts its directory on ``PYTHONPATH``. It
imports only the standard library. Each event is one JSON line, ``[kind, name, state]``, appended to
the file that ``WORKBENCH_ACCESS_LOG`` names. Most events come from an audit hook (PEP 578). Calls
that raise no audit event, such as ``os.stat``, are wrapped.
"""

import functools
import hashlib
import importlib.machinery
import importlib.util
import json
import os
import shutil
import site
import stat
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

LOG_VARIABLE = "WORKBENCH_ACCESS_LOG"
# These packages open files in compiled code, which raises no audit event.
NATIVE_READERS = {"cv2", "duckdb", "h5py", "jpype", "netCDF4", "polars", "rpy2", "tables"}
# The scientific stack runs these programs to query the hardware and the fonts.
SYSTEM_PROGRAMS = {"fc-list", "ldconfig", "lscpu", "pgrep", "sysctl", "system_profiler", "uname"}
# These modules access only caches, kernel settings and the import system's search path.
IGNORED_CALLERS = (
    "importlib._bootstrap",
    "_frozen_importlib",
    "importlib.metadata",
    "importlib_metadata",
    "zipimport",
    "matplotlib.font_manager",
    "IPython.core.shellapp",
)


def get_signature(path: str) -> list[int] | None:
    """Return values that change with a regular file's content, or ``None`` for any other path."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def describe_path(path: str) -> str:
    """Return what an existence test can observe: the path's type, size and link target."""
    target = f" at {os.readlink(path)}" if os.path.islink(path) else ""
    if signature := get_signature(path):
        return f"{signature[1]} bytes{target}"
    return ("present" if os.path.exists(path) else "missing") + target


def describe_listing(path: str) -> str | None:
    """Return the digest of a directory's entry names, or ``None`` if it is unreadable."""
    try:
        names = sorted(set(os.listdir(path)) - {"__pycache__", ".ipynb_checkpoints"})
    except (OSError, ValueError):
        return None
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


class AccessLogger:
    """The hooks of one process."""

    def __init__(self, log_path: str) -> None:
        self.log_path, self.thread_state = log_path, threading.local()
        self.logged: set[tuple[str, str]] = set()
        self.site_directories = _as_prefixes(*site.getsitepackages(), site.getusersitepackages())
        self.standard_directories = _as_prefixes(sysconfig.get_path("stdlib"))
        self.ignored_directories = (
            *self.site_directories,
            *self.standard_directories,
            *_as_prefixes("/dev/fd", "/proc", "/sys", "/usr/share/zoneinfo"),
            *_as_prefixes(os.path.dirname(log_path)),
            *_as_prefixes(__file__.rsplit(os.sep, 3)[0]),  # a point's name covers this package
        )
        self.audit_handlers: dict[str, Callable[..., None]] = {
            "open": self.handle_open,
            "sqlite3.connect": self.handle_database,
            "os.listdir": self.handle_listing,
            "os.scandir": self.handle_listing,
            "os.mkdir": self.handle_mkdir,
            "os.rename": lambda source, target, *_: self.log_path_event("create", target),
            "import": self.handle_import,
            "subprocess.Popen": lambda _, line, cwd, env: self.handle_program(line, env),
            "os.exec": lambda _, line, env: self.handle_program(line, env),
            "os.posix_spawn": lambda _, line, env: self.handle_program(line, env),
            "os.system": lambda _: self.log_event("untracked", "runs a shell command"),
            "os.forkpty": lambda: self.log_event("untracked", "runs a shell command"),
            "http.client.connect": lambda *_: self.log_event("untracked", "reads a URL"),
        }

    def install_hooks(self) -> None:
        """Start logging."""

        def handle_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                self.call_handler(handlers[event], *arguments)

        def compile_module(loader: Any, name: str) -> Any:
            # A local module bypasses its bytecode, which Python validates only by size and mtime.
            self.call_handler(self.handle_module, name, loader.path)
            if loader.path.startswith(self.ignored_directories):
                return get_code(loader, name)
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        handlers, loader_class = self.audit_handlers, importlib.machinery.SourceFileLoader
        get_code = loader_class.get_code
        setattr(loader_class, "get_code", compile_module)  # noqa: B010
        for name in ("stat", "lstat", "access"):
            self.wrap_function(os, name, self.handle_stat)
        self.wrap_function(os.path, "expanduser", self.handle_expanduser)
        self.wrap_function(type(os.environ), "__getitem__", self.handle_variable)
        self.log_event("start", "")
        sys.addaudithook(handle_event)

    def wrap_function(self, owner: Any, name: str, handler: Callable[..., None]) -> None:
        """Call ``handler`` with the positional arguments before each call of ``owner.name``."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def call_original(*arguments: Any, **options: Any) -> Any:
            if arguments and options.get("dir_fd") is None:
                self.call_handler(handler, *arguments)
            return original(*arguments, **options)

        call_original.__module__ = getattr(
            owner, "__module__", owner.__name__
        )  # pickled by reference
        setattr(owner, name, call_original)
        for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if original in functions:
                functions.add(call_original)

    def call_handler(self, handler: Callable[..., None], *arguments: Any) -> None:
        """Call a handler, except for the accesses of a handler. It never raises to the caller."""
        if getattr(self.thread_state, "is_active", False):
            return
        self.thread_state.is_active = True
        try:
            handler(*arguments)
        except Exception as error:
            with suppress(OSError):
                self.log_event("untracked", f"could not be traced ({type(error).__name__})")
        finally:
            self.thread_state.is_active = False

    def log_event(self, kind: str, name: str, describe: Callable[[str], Any] | None = None) -> None:
        """Append the first event of this kind and name, with the state ``describe(name)``."""
        if (kind, name) not in self.logged:
            line = json.dumps([kind, name, describe(name) if describe else None])
            with open(self.log_path, "ab", buffering=0) as stream:  # one atomic append
                stream.write(f"{line}\n".encode())
            self.logged.add((kind, name))

    def log_path_event(
        self, kind: str, path: Any, describe: Callable[[str], Any] | None = None
    ) -> None:
        """Log an event by absolute path, except for descriptors and installed packages' files."""
        if isinstance(path, str | bytes | os.PathLike):
            name = os.fsdecode(path)
            name = name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
            if not (name + os.sep).startswith(self.ignored_directories):
                self.log_event(kind, name, describe)
                # A link may be temporary, while its target is an input.
                if kind != "stat" and (target := os.path.realpath(name)) != name:
                    self.log_path_event(kind, target, describe)

    def find_caller(self) -> tuple[str, bool]:
        """Return the nearest calling module outside the standard library, and if it is local.

        The search also ends at one of ``IGNORED_CALLERS``.
        """
        for frame in _iter_callers():
            module_name, file_name = _get_module_name(frame), frame.f_code.co_filename
            if file_name.startswith(self.site_directories) or module_name.startswith(
                IGNORED_CALLERS
            ):
                return module_name, _is_workbench(module_name)
            if not file_name.startswith((*self.standard_directories, "<frozen")):
                return module_name, True
        return "", False

    def handle_open(self, path: Any, mode: str | None, flags: int) -> None:
        """Log a file as created (its earlier content is lost), or as read and written."""
        if isinstance(path, int) or "__pycache__" in os.fsdecode(path):
            return
        if flags & (os.O_TRUNC | os.O_EXCL) or (flags & os.O_CREAT and not os.path.exists(path)):
            self.log_path_event("create", path)
            return
        is_cache = "fontlist" in os.fsdecode(path) and self.find_caller()[0].startswith(
            "matplotlib"
        )
        if not flags & os.O_WRONLY and not is_cache:
            self.log_path_event("read", path, get_signature)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.log_path_event("write", path)

    def handle_database(self, database: Any) -> None:
        """Log an SQLite database and its write-ahead log as read."""
        path = os.fsdecode(database)
        if path.startswith("file:"):
            from urllib.parse import unquote, urlsplit

            path = unquote(urlsplit(path).path)
        if path not in ("", ":memory:"):
            self.handle_open(path, None, os.O_CREAT)
            self.log_path_event("read", f"{path}-wal", get_signature)

    def handle_listing(self, path: Any) -> None:
        """Log a directory's entries."""
        if not self.find_caller()[0].startswith(IGNORED_CALLERS):
            self.log_path_event("list", "." if path is None else path, describe_listing)

    def handle_mkdir(self, path: Any, *_: Any) -> None:
        """Log a new directory as created."""
        if not os.path.exists(path):
            self.log_path_event("create", path)

    def handle_stat(self, path: Any, *_: Any) -> None:
        """Log an existence test, on which the user's code may branch."""
        if self.find_caller()[1]:
            self.log_path_event("stat", path, describe_path)
            if os.path.isfile(path):  # compiled code may open it next
                self.log_path_event("signature", path, get_signature)

    def handle_expanduser(self, path: Any) -> None:
        """Log a path that pyarrow expands before it opens the path in compiled code."""
        if _get_module_name(next(_iter_callers())).startswith("pyarrow"):
            path = os.path.expanduser(path)
            if not os.path.exists(path):
                self.log_path_event("probe", path, describe_path)
            elif not os.path.isdir(path):
                self.log_path_event("read", path, get_signature)
            for directory, _, names in os.walk(path):
                self.log_path_event("list", directory, describe_listing)
                for name in names:
                    self.log_path_event("read", os.path.join(directory, name), get_signature)

    def handle_variable(self, environment: Any, name: Any) -> None:
        """Log the name of an environment variable that the user's code reads."""
        if self.find_caller()[1]:
            self.log_event("variable", os.fsdecode(name))

    def handle_module(self, name: str, path: str) -> None:
        """Log an installed package that is being imported."""
        if name in NATIVE_READERS:
            self.log_event("untracked", f"imports {name}")
        if path.startswith(self.site_directories):
            self.log_event("package", name.partition(".")[0])

    def handle_import(self, name: str, path: str | None, *_: Any) -> None:
        """Log a compiled module, or the local paths at which a new module would take effect."""
        caller, is_local = self.find_caller()
        if path:
            self.log_path_event("read", path, get_signature)
        elif is_local and "." not in name and not _is_workbench(caller):
            if name == "python_calamine":  # pandas and workbench open the file for it
                self.log_event("untracked", f"imports {name}")
            for directory in sys.path:
                for candidate in (f"{name}.py", os.path.join(name, "__init__.py")):
                    self.log_path_event("stat", os.path.join(directory, candidate), describe_path)

    def handle_program(self, command: Any, environment: Any) -> None:
        """Log a subprocess as untracked, unless it is this Python and imports this module."""
        words = list(map(os.fsdecode, command if isinstance(command, list | tuple) else [command]))
        program = os.path.basename(words[0])
        is_inherited = environment is None or LOG_VARIABLE in map(os.fsdecode, environment)
        executable = os.path.realpath(shutil.which(words[0]) or words[0])
        is_python = executable == os.path.realpath(sys.executable)
        is_traced = is_python and is_inherited and not {"-E", "-I", "-S"} & set(words)
        if program not in SYSTEM_PROGRAMS and not is_traced:
            self.log_event("untracked", f"runs {program}")


def _as_prefixes(*directories: str) -> tuple[str, ...]:
    paths = {*directories, *map(os.path.realpath, directories)}
    return tuple(os.path.join(directory, "") for directory in paths)


def _is_workbench(module_name: str) -> bool:
    return module_name.partition(".")[0] == "workbench"


def _get_module_name(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def _iter_callers() -> Iterator[FrameType]:
    """Yield the stack's frames outside this module, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is not globals():
            yield frame
        frame = frame.f_back


def _run_shadowed_module() -> None:
    """Run the installation's own ``sitecustomize``, which this file precedes on ``sys.path``."""
    search_path = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec(__name__, search_path)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    if LOG_VARIABLE in os.environ:
        AccessLogger(os.environ[LOG_VARIABLE]).install_hooks()
    _run_shadowed_module()
