"""A real scheduler and two workers on loopback, each in a directory of its own."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

import workbench as wb
from tests.runs.test_sweep import BODY, PARAMETERS, wait_until
from workbench.simulate.apartment import simulate_apartment

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    contact, processes = tmp_path_factory.mktemp("dask") / "scheduler.json", []

    def start_process(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        line += ["--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"WORKBENCH_DATA": ""}
        processes.append(
            subprocess.Popen(line, cwd=tmp_path_factory.mktemp("far"), env=environment)
        )

    try:
        start_process("scheduler", "--port", "0", "--scheduler-file", str(contact))
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for _ in range(2):
            start_process("worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_local_ones_although_a_worker_dies(
    cluster, write_notebook, tmp_path, monkeypatch, capsys
):
    client, workers = cluster
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.txt").write_text("100")  # a relative path, which means nothing to a worker
    note_worker = "import os\nif x == 3: open(f'{wait}/{os.getppid()}.pid', 'w').close()\n"
    toy = write_notebook("toy", PARAMETERS, note_worker + BODY)
    arguments = (toy, {"x": [1, 3, 0, 4]}, {"data": "log.txt", "wait": tmp_path})
    with ThreadPoolExecutor() as pool:
        far = pool.submit(wb.sweep, *arguments, out="far", scheduler=client.scheduler.address)
        try:
            wait_until(lambda: far.done() or list(tmp_path.glob("*.pid")))
            (busy,) = (each for each in workers if (tmp_path / f"{each.pid}.pid").exists())
            busy.kill()
        finally:
            (tmp_path / "go").touch()
    near = wb.sweep(*arguments, out="near", jobs=2)
    assert near["y"].dropna().tolist() == [110, 130, 140]
    assert far.result().drop(columns="seconds").equals(near.drop(columns="seconds"))
    wb.sweep(toy, {"x": [1, 4]}, arguments[2], out="far", scheduler=client.scheduler.address)
    assert "2 points, 2 already done" in capsys.readouterr().out


def test_miners_run_on_the_workers(cluster, monkeypatch):
    # or a quick search stays here
    monkeypatch.setattr("workbench.sequential._workers.SERIAL_SECONDS", 0)
    client, _ = cluster
    log = simulate_apartment(weeks=8).log
    db = log.sequences(by="day")
    miners = [
        lambda n_jobs: wb.t_patterns(log, max_length=3, n_jobs=n_jobs),
        lambda n_jobs: wb.sequential_patterns(db, 0.9, max_length=5, n_jobs=n_jobs),
    ]
    for mine in miners:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        with client.as_current(), joblib.parallel_config(backend="dask", client=client):
            far = mine(2)
        assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
        assert far.to_frame().equals(mine(1).to_frame())
