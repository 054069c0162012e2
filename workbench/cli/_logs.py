"""Commands for a user's own log."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from workbench.cli._reading import format_flag, read_log, translate_message
from workbench.explorer._calls import format_program, run_program
from workbench.explorer._methods import (
    COMPARED_TOP_K,
    COMPARISON_OPTIONS,
    GROUP_OPTIONS,
    METHODS,
    SURROGATE_OPTIONS,
    THRESHOLD,
    resolve_method,
)
from workbench.explorer._reader_options import READER_OPTIONS
from workbench.utils._files import check_no_overwrite

MINING_OPTIONS = {name: each for m in METHODS.values() for name, each in m.options.items()}
OPTIONS = READER_OPTIONS | {"threshold": THRESHOLD} | MINING_OPTIONS | COMPARISON_OPTIONS


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, option in reversed(OPTIONS.items()):
        uses = [
            key + ("" if callable(default) or default is None else f": {default}")
            for key, method in METHODS.items()
            if name in method.options
            for default in [method.options[name].default]
        ]
        text = f"{option.help} [{', '.join(uses)}]" if uses else option.help
        bare: Any = {"is_flag": False, "flag_value": True, "default": None}
        bare = bare if option.type is bool else {}
        command = click.option(format_flag(name), type=option.type, help=text, **bare)(command)
    return command


@click.command("mine")
@click.argument("file")
@click.option("--method", default="t-patterns", help=f"{', '.join(METHODS)}. Default: t-patterns.")
@click.option("--out", metavar="FILE", help="Write the whole table, as .csv or .json.")
@_with_options
def mine_file(file: str, method: str, out: str | None, **options: Any) -> None:
    """Find the patterns of a file or directory. The defaults are the explorer's."""
    try:
        _run_method(
            file, method, out, {name: value for name, value in options.items() if value is not None}
        )
    except ValueError as error:  # the library names its arguments; here they are options
        raise ValueError(translate_message(str(error), OPTIONS)) from None


def _resolve_options(method: str, given: dict[str, Any]) -> None:
    """Reject options that do not apply, and add to ``given`` those that the others imply."""
    own = METHODS[method].options
    applicable = {*own, *READER_OPTIONS, *COMPARISON_OPTIONS, "threshold"}
    if inapplicable := [name for name in given if name not in applicable]:
        raise ValueError(f"{format_flag(inapplicable[0])} does not apply to --method {method}.")
    comparisons = {"groups": GROUP_OPTIONS, "surrogates": SURROGATE_OPTIONS}
    requested = given.keys() & comparisons.keys()
    if len(requested) > 1:
        raise ValueError("Give --groups or --surrogates, not both.")
    if "random_state" in given and not requested:
        raise ValueError("--random-state requires --groups or --surrogates.")
    for comparison, options in comparisons.items():
        if comparison not in given and (names := [name for name in given if name in options]):
            raise ValueError(f"{format_flag(names[0])} requires {format_flag(comparison)}.")
    if "top_k" in own and given.keys() & {"min_support", "min_count"}:
        given.setdefault("top_k", None)
    elif "top_k" in own and requested:
        given.setdefault("top_k", COMPARED_TOP_K)
    if given.get("search", "calibrated") != "calibrated":
        given.setdefault("alpha", None)  # the library's default depends on the search
    if "gap" in given and given.setdefault("by", "silence") != "silence":
        raise ValueError("--gap cuts by silence, so it can't go with another --by.")


def _run_method(file: str, method: str, out: str | None, given: dict[str, Any]) -> None:
    from workbench.io._export import check_format, write_table

    method = resolve_method(method)
    if out is not None:
        check_format(out)
        check_no_overwrite([Path(out)], [file])
    _resolve_options(method, given)
    log = read_log(file, given)
    print(repr(log), "", sep="\n", flush=True)
    plan = METHODS[method].plan_search(log, given)
    calls = format_program(plan.preparation + plan.search)
    lines = [("... " if line[0] == " " else ">>> ") + line for line in calls]
    print(*plan.notes, *lines, sep="\n", flush=True)
    variables = run_program(plan.search, log=plan.log)
    found = variables["found"]
    if out is None:
        print(found)
    else:
        write_table(found.to_export_frame(Path(out).suffix), out)
        print(f"Wrote {len(found):,} {found.title} to {out}", *found.notes, sep="\n")
    if "routines" in variables:
        from workbench.explorer._columns import describe_changes

        headline, table = describe_changes(variables["routines"])
        rows = [table.to_string(index=False)] if len(table) else []
        print("\n>>> routines.changes()", headline, *rows, sep="\n")


@click.command("explore", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[FILE] [JUPYTERLAB OPTIONS]")
def launch_explorer(arguments: tuple[str, ...]) -> None:
    """Open the explorer in JupyterLab, on FILE if one is given.

    The notebook is kept here as workbench-explore.ipynb. Options such as --no-browser or --port=N
    go to JupyterLab.
    """
    from workbench.explorer._server import run_server

    options = list(arguments)
    if options and not options[0].startswith("-"):
        file = Path(options.pop(0))
        if not file.exists():
            raise FileNotFoundError(f"There is no file {file}.")
        os.environ["WORKBENCH_EXPLORE"] = str(file)
    run_server(options)
