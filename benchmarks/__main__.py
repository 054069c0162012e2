"""``python -m benchmarks [NAME...]``: run benchmarks, and rewrite their part of the manual."""

import importlib
import os
import platform
import re
import sys
from pathlib import Path

from benchmarks.harness import Table
from workbench.utils._files import write_atomically
from workbench.utils._validation import check_choice

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
OPENING = """# Benchmarks

`python -m benchmarks` writes this page, and `python -m benchmarks NAME` one section. Run it in the
checkout's `.venv`, on Linux, with nothing else running. Both sides of a ratio are timed in one run.
Each peer is installed into an environment of its own under `benchmarks/.peers`; SPMF needs Java.

"""


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def format_markdown(table: Table) -> str:
    header = list(dict.fromkeys(name for row in table.rows for name in row))
    rows = [
        header,
        ["---"] * len(header),
        *([format_cell(r.get(k)) for k in header] for r in table.rows),
    ]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {table.title}\n\n{table.method}\n\n{lines}\n"


def main(names: list[str]) -> None:
    os.environ["WORKBENCH_PROGRESS"] = "0"
    known = [
        p.stem for p in sorted(HERE.glob("[!_]*.py")) if "\ndef run_benchmark(" in p.read_text()
    ]
    for name in names:
        check_choice("benchmark", name, known)
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    machine = f"{processor or platform.machine()}, {len(os.sched_getaffinity(0))} cores"
    for name in names or known:
        text = f"## {name}\n\nMeasured on {machine}, Python {platform.python_version()}.\n\n"
        for table in importlib.import_module(f"benchmarks.{name}").run_benchmark():
            print(format_markdown(table), flush=True)
            text += format_markdown(table)
        old = re.split(r"(?m)^(?=## )", PAGE.read_text())[1:] if PAGE.exists() else []
        sections = {section.split()[1]: section for section in [*old, text]}
        with write_atomically(PAGE) as temporary_path:
            temporary_path.write_text(OPENING + "".join(sections[key] for key in sorted(sections)))


if __name__ == "__main__":
    main(sys.argv[1:])
