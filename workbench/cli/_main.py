"""The ``workbench`` command. Each command imports its work late, so that ``--help`` is quick."""

import codecs
import io
import sys

import click

from workbench.cli import _data, _logs, _runs
from workbench.cli._reading import allow_repeated_columns

ASCII_FALLBACKS = str.maketrans({"→": "->", "←": "<-", "≤": "<=", "≥": ">=", "−": "-", "…": "..."})

app = click.Group(
    "workbench",
    [*_runs.COMMANDS, allow_repeated_columns(_logs.mine_file), _logs.launch_explorer, _data.data],
    help="Find patterns in timestamped events.",
)


def _replace_unencodable(error: UnicodeError) -> tuple[str, int]:
    """Spell in ASCII what the output's encoding lacks, as cp1252 in a Windows pipe lacks arrows."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(ASCII_FALLBACKS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def main() -> None:
    """Run a command. A user's mistake gets one line, and status 1."""
    codecs.register_error("workbench.ascii", _replace_unencodable)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="workbench.ascii")
    try:
        app(prog_name="workbench", standalone_mode=False)
    except click.Abort:
        sys.exit(130)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
    except click.ClickException as error:
        sys.exit(f"Error: {error.format_message()}")
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")
