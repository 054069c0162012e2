"""Commands that run notebooks."""

import sys
from pathlib import Path
from typing import Any

import click

from workbench.utils._files import copy_if_absent, get_bundled_directory

parameter_option = click.option(
    "-p",
    "--parameter",
    "parameters",
    nargs=2,
    multiple=True,
    metavar="NAME VALUE",
    help="Set a notebook parameter. May be repeated.",
)


@click.command("reproduce")
@click.argument("notebooks", nargs=-1)
@parameter_option
@click.option("--out", default="results", metavar="DIR", help="Default: results.")
@click.option("--jobs", default=2, help="Notebooks to run at once; -1 is all cores. Default: 2.")
def run_experiments(
    notebooks: tuple[str, ...], parameters: list[tuple[str, str]], out: str, jobs: int
) -> None:
    """Run the experiments at the papers' sizes, and write a report.

    NOTEBOOKS are names or paths. With none, every experiment runs.
    """
    from workbench.runs._reproduce import run_notebooks

    results = run_notebooks(notebooks, dict(parameters), out, jobs)
    sys.exit(int(any(result.error for result in results.values())))


@click.command("sweep")
@click.argument("notebook")
@click.option("-g", "--grid", multiple=True, metavar="NAME=V1,V2", help="May be repeated.")
@parameter_option
@click.option("--out", metavar="DIR", help="Default: results/sweep_NOTEBOOK.")
@click.option("--jobs", type=int, help="Points to run at once on this computer. Default: 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--timeout", metavar="DURATION", help="For each point: seconds, or such as 10min.")
@click.option(
    "--reuse-untracked",
    is_flag=True,
    default=None,
    help="Reuse points that ran an external program or read a URL.",
)
def run_sweep(
    notebook: str, grid: tuple[str, ...], parameters: list[tuple[str, str]], **options: Any
) -> None:
    """Run a notebook at every point of a grid. Run it again to finish what is missing.

    NOTEBOOK is a name, a path, or a TOML file that describes the sweep.
    """
    from workbench.runs._notebooks import parse_grid, read_plan
    from workbench.runs._sweep import sweep

    plan = read_plan(notebook)
    plan["grid"] |= parse_grid(grid)
    plan["parameters"] |= dict(parameters)
    table = sweep(**plan | {name: value for name, value in options.items() if value is not None})
    sys.exit(int((table["status"] != "ok").any()))


@click.command("notebooks")
@click.argument("directory", default="notebooks")
def copy_notebooks(directory: str) -> None:
    """Copy the notebooks into DIRECTORY, for editing. Files that are there already are kept."""
    for source in sorted(get_bundled_directory("notebooks").glob("*.ipynb")):
        target = Path(directory) / source.name
        print(f"{'copied' if copy_if_absent(source, target) else 'kept  '} {target}")


COMMANDS = [run_experiments, run_sweep, copy_notebooks]
