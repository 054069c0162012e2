"""A process that ends a kernel and all its workers when its standard input closes.

The runner closes that pipe after a run or at a timeout. The operating system closes it if the
runner is killed, so no kernel outlives the runner.
"""

import os
import sys
from contextlib import suppress

import psutil

GRACE_SECONDS = 1


def list_workers(kernel: psutil.Process) -> list[psutil.Process]:
    """Return the kernel's descendants, and the orphans that remain in its process group."""
    workers = set()
    with suppress(psutil.Error):
        workers |= set(kernel.children(recursive=True))
    for pid in psutil.pids() if os.name == "posix" else ():
        with suppress(OSError, psutil.Error):
            if pid != kernel.pid and os.getpgid(pid) == kernel.pid:
                workers.add(psutil.Process(pid))
    return list(workers)


def kill_process_tree(kernel: psutil.Process) -> None:
    """Kill the kernel, then its workers.

    Workers get SIGTERM first. joblib's resource tracker ignores it, and so can delete the shared
    memory of the others before SIGKILL.
    """
    with suppress(psutil.Error):
        kernel.suspend()  # it must not start a worker between the listing and the kill
    workers = list_workers(kernel)
    with suppress(psutil.Error):
        kernel.kill()
    for worker in workers:
        with suppress(psutil.Error):
            worker.terminate()
    survivors = psutil.wait_procs(workers, GRACE_SECONDS)[1]
    for worker in {*survivors, *list_workers(kernel)}:
        with suppress(psutil.Error):
            worker.kill()


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()
        kill_process_tree(process)
