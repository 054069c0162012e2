import hashlib
import lzma
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from workbench.datasets import store
from workbench.datasets.source import choose_source
from workbench.datasets.store import DataFile, Manifest, load_manifests

BODY = b"time,event\n1,a\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        is_failure = self.path == "/gone" or (
            self.path == "/flaky" and self.server.request_count < 3
        )
        self.send_response(404 if is_failure else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/cut": BODY[:4], "/wrong": BODY.upper()}.get(self.path, BODY))

    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Makes a one-file manifest that points at a server on loopback."""
    monkeypatch.setattr(store, "get_cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("WORKBENCH_OFFLINE")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.request_count = 0
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def make_manifest(route):
        url = f"http://127.0.0.1:{server.server_port}/{route}"
        file = DataFile("log.csv", hashlib.sha256(BODY).hexdigest(), url)
        return Manifest("toy", "", "", "", (file,))

    yield make_manifest
    server.shutdown()
    server.server_close()


def test_download_is_kept(served):
    assert store.fetch(served("good"))["log.csv"].read_bytes() == BODY
    assert store.fetch(served("gone"))["log.csv"].read_bytes() == BODY


@pytest.mark.parametrize(
    ("route", "error"),
    [("wrong", ValueError), ("cut", store.DataUnavailable), ("gone", store.DataUnavailable)],
)
def test_bad_download_leaves_nothing(served, tmp_path, route, error):
    with pytest.raises(error, match=r"log\.csv"):
        store.fetch(served(route))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_data_directory_comes_first_and_is_checked(served, tmp_path):
    (tmp_path / "log.csv.xz").write_bytes(lzma.compress(BODY))
    assert store.fetch(served("gone"))["log.csv"].name == "log.csv.xz"
    (tmp_path / "log.csv").write_text("changed")
    with pytest.raises(ValueError, match=r"log\.csv has the wrong checksum"):
        store.fetch(served("good"))


def test_offline_auto_falls_back_but_a_name_does_not(served, monkeypatch):
    monkeypatch.setenv("WORKBENCH_OFFLINE", "1")
    source = choose_source("auto", ["mit"])
    assert not source.real
    assert "Using the simulation" in source.note
    with pytest.raises(store.DataUnavailable, match="WORKBENCH_OFFLINE"):
        choose_source("mit")


def test_auto_retries_a_failed_download(served, monkeypatch):
    monkeypatch.setattr(store, "get_manifest", lambda _: served("flaky"))
    assert choose_source("auto", ["toy"]).files["log.csv"].read_bytes() == BODY


def test_auto_falls_back_when_the_download_fails(served, monkeypatch):
    monkeypatch.setattr(store, "get_manifest", lambda _: served("gone"))
    assert "download failed" in choose_source("auto", ["toy"]).note


@pytest.mark.parametrize("manifest", load_manifests().values(), ids=load_manifests())
def test_every_manifest_credits_and_leads_to_its_data(manifest):
    assert manifest.citation and manifest.licence
    assert manifest.how_to_get or all(file.url for file in manifest.files)
