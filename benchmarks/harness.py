"""What every benchmark shares. A benchmark is a module whose ``measure()`` yields ``Table``s."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Table(NamedTuple):
    """Results for the manual. ``method`` says what was run, and on real or simulated data."""

    title: str
    method: str
    rows: list[dict[str, Any]]


def time_call(call: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least wall-clock seconds of several calls, and the last result. Slow calls run once."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        if sum(seconds) > 4:
            break
    return min(seconds), result


def measure_peak_megabytes(code: str) -> float:
    """The peak resident memory of a new Python that runs ``code``, imports included. Linux only."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return int(run_python(Path(sys.executable), code + report).split()[-1]) / 1024


def run_python(python: Path, code: str) -> str:
    """What ``code`` prints under that interpreter."""
    return subprocess.run(
        [python, "-c", code], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def install_peer(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, which is built on first use."""
    directory = Path(__file__).parent / ".peers" / name
    python, stamp = directory / "bin" / "python", directory / "stamp"
    if not stamp.exists() or stamp.read_text() != " ".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", directory], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        stamp.write_text(" ".join(requirements))
    return python
