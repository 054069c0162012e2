"""The explorer in real JupyterLab, in headless Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import nbformat
import pandas as pd
import pytest

from tests.runs.test_sweep import wait_until
from workbench.datasets.store import compute_checksum
from workbench.simulate.apartment import simulate_apartment
from workbench.utils._files import get_bundled_directory

pytestmark = pytest.mark.slow
# The kernel runs this first, so that one example is downloaded from the test's own server.
KERNEL_STARTUP = """
from workbench.datasets import store
file = store.DataFile("logs/sepsis.csv", {checksum!r}, "http://127.0.0.1:{port}/served.csv")
store.get_manifest = lambda name: store.Manifest(name, "", "", "", (file,))
"""


@contextmanager
def launch_jupyter_lab(directory, *arguments, python=sys.executable, variables=None):
    """Runs `workbench explore`, under a configuration that would be unsafe. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = directory / "config"
    config.mkdir(exist_ok=True)
    (config / "jupyter_server_config.py").write_text("c.IdentityProvider.token = ''")
    line = [python, "-m", "workbench", "explore", *arguments, f"--port={port}", "--no-browser"]
    line += ["--allow-root", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    line += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(config)}
    environment |= variables or {}
    output = directory / "output.txt"
    with output.open("w") as stream:
        server = subprocess.Popen(
            line, cwd=directory, env=environment, stdout=stream, stderr=stream
        )
    try:
        wait_until(lambda: "is running at" in output.read_text() or server.poll() is not None)
        address = re.search(r"The explorer is at (\S+)", output.read_text())[1]
        assert address.startswith(f"http://127.0.0.1:{port}/")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            direct.open(f"http://127.0.0.1:{port}/api/contents")
        yield address
    finally:
        server.terminate()
        server.wait()


@contextmanager
def open_explorer(address):
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    api.expect.set_options(timeout=60_000)
    with api.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 1600, "height": 1350})
        page.set_default_timeout(90_000)
        page.goto(address)
        yield page, api.expect


def write_apartment(path, weeks):
    frame = simulate_apartment(weeks).log.to_frame().replace({"event": {"rug": "<b>x</b>"}})
    frame.to_csv(path, index=False)


def test_upload_keyboard_table_timeline_and_export(tmp_path):
    write_apartment(tmp_path / "first.csv", 1)
    write_apartment(tmp_path / "second.csv", 2)
    with (
        launch_jupyter_lab(tmp_path, "first.csv") as address,
        open_explorer(address) as (page, expect),
    ):
        expect(page.get_by_text("File: first.csv")).to_be_visible()
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="or upload").click()
        chooser.value.set_files(tmp_path / "second.csv")
        expect(page.get_by_text("File: second.csv")).to_be_visible()

        rows, figure = page.locator(".dataTable tbody tr"), page.locator(".widget-image:visible")
        sensors = page.get_by_label("Sensors")
        for target in (rows.first, figure, sensors.locator("option").first):
            target.click()
            for key in "mdd":  # as notebook shortcuts: convert to Markdown, and delete the cell
                page.keyboard.press(key)
        page.keyboard.press("ControlOrMeta+a")
        expect(sensors.locator("option:not(:checked)")).to_have_count(0)

        page.get_by_label("Method").select_option("Stream")
        expect(page.get_by_text("50 contiguous patterns")).to_be_visible()
        slider = page.locator(".widget-slider:visible", has_text="Rows").get_by_role("slider")
        slider.press("ArrowRight")
        expect(page.get_by_text("60 contiguous patterns")).to_be_visible()
        page.get_by_role("button", name="Export table").click()
        expect(page.get_by_text("Saved")).to_be_visible()
        table = pd.read_csv(tmp_path / "patterns.csv")
        assert len(table) == 60

        page.locator(".dataTable th", has_text="Lift").click()
        highest = table[table["lift"] == table["lift"].max()].iloc[0]
        expect(rows.first.locator("td").first).to_have_text(highest["pattern"])
        rows.first.click()
        page.get_by_role("button", name="Timeline").click()
        expect(page.get_by_text(f"of {highest['count']} occurrences")).to_be_visible()
        page.locator(".nsewdrag").hover()
        page.mouse.wheel(0, -100)
        expect(page.get_by_text(f"{highest['count']} of {highest['count']} occ")).to_be_hidden()
        page.get_by_role("button", name="Next", exact=True).last.click()
        expect(page.get_by_text(f" 1 of {highest['count']} occurrences")).to_be_visible()

        page.get_by_placeholder("Find an event").fill("<b>x")
        expect(rows.first).to_contain_text("<b>x</b>")
        expect(page.locator(".ytick", has_text="<b>x</b>")).to_be_visible()


def test_start_repairs_the_notebook_and_an_example_is_downloaded(tmp_path):
    notebook = nbformat.read(get_bundled_directory("notebooks") / "explore.ipynb", 4)
    own_source = "open('own_cell_ran', 'w')"
    notebook.cells = [
        nbformat.v4.new_markdown_cell(notebook.cells[-1].source),
        nbformat.v4.new_code_cell(own_source),
    ]
    nbformat.write(notebook, tmp_path / "workbench-explore.ipynb")
    write_apartment(tmp_path / "served.csv", 1)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    (startup := tmp_path / "ipython/profile_default/startup").mkdir(parents=True)
    checksum = compute_checksum(tmp_path / "served.csv")
    (startup / "0.py").write_text(KERNEL_STARTUP.format(checksum=checksum, port=server.server_port))
    variables = {"IPYTHONDIR": str(tmp_path / "ipython"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    variables |= {
        "HOME": str(tmp_path),
        "WORKBENCH_OFFLINE": "0",
        "WORKBENCH_DATA": "",
        "no_proxy": "127.0.0.1",
    }
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with (
        server,
        launch_jupyter_lab(tmp_path, variables=variables) as address,
        open_explorer(address) as (page, expect),
    ):
        expect(page.get_by_text("Simulated data")).to_be_visible()
        expect(page.get_by_text(own_source)).to_be_attached()
        page.get_by_label("Example").select_option("Sepsis cases")
        expect(page.get_by_text("File: sepsis.csv")).to_be_visible()
        server.shutdown()
    assert [compute_checksum(path) for path in tmp_path.rglob("sepsis.csv")] == [checksum]
    assert not (tmp_path / "own_cell_ran").exists()
