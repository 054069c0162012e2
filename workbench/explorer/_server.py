"""Start JupyterLab on loopback, with a page that runs the explorer's cell when it opens."""

import json
import secrets
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

import nbformat
from jupyterlab.commands import get_app_dir
from jupyterlab.labapp import LabApp

from workbench.utils._files import copy_if_absent, get_bundled_directory, iter_numbered_paths

NOTEBOOK = Path("workbench-explore.ipynb")
MAX_UPLOAD_BYTES = 1 << 30


def _is_usable(path: Path) -> bool:
    """Whether ``path`` is free, or a notebook that JupyterLab can open."""
    try:
        return not path.exists() or "cells" in nbformat.read(path, 4)
    except (ValueError, AttributeError, OSError, nbformat.ValidationError):
        return False


def _write_templates(directory: Path, notebook: Path, cell_source: str) -> None:
    """Copy JupyterLab's page templates, and append ``start.js`` to its main page."""
    for template in Path(get_app_dir(), "static").glob("*.html"):
        shutil.copyfile(template, directory / template.name)
    function = (Path(__file__).parent / "static" / "start.js").read_text("utf-8")
    call = f"startExplorer({json.dumps(notebook.name)}, {json.dumps(cell_source)});"
    with (directory / "index.html").open("a", encoding="utf-8") as page:
        page.write("{% raw %}<script>\n" + function + call + "</script>{% endraw %}")


def run_server(options: list[str]) -> None:
    """Print the explorer's address, and serve until interrupted. ``options`` are JupyterLab's."""
    bundled = get_bundled_directory("notebooks") / "explore.ipynb"
    notebook = next(filter(_is_usable, iter_numbered_paths(NOTEBOOK)))
    copy_if_absent(bundled, notebook)
    token = "t" + secrets.token_hex(24)
    with tempfile.TemporaryDirectory() as templates:
        _write_templates(Path(templates), notebook, nbformat.read(bundled, 4).cells[-1].source)
        # As arguments, these override a configuration that listens widely or turns the token off.
        # They are passed within this process, so the token is not in the list of processes.
        settings = {
            "ServerApp.ip": "127.0.0.1",
            "IdentityProvider.token": token,
            "ServerApp.tornado_settings": {"websocket_max_message_size": MAX_UPLOAD_BYTES},
            "LabApp.templates_dir": templates,
            "LabApp.expose_app_in_browser": True,
        }
        arguments = [f"--{name}={value}" for name, value in settings.items()]
        server = LabApp.initialize_server([notebook.name, *arguments, *options])
        address = f"{server.connection_url}lab/tree/{quote(notebook.name)}?token={token}"
        print(f"The explorer is at {address}", flush=True)
        server.start()
