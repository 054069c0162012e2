"""Small widgets and markup that the explorer's parts share. Users' text is always escaped."""

import ast
import html
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.explorer._methods import Option

CONTROL_LAYOUT = {"layout": {"width": "250px"}, "style": {"description_width": "78px"}}
UNSET = ()  # the value of a choice such as "automatic"; None would show an empty list
VERBS = {"Give ": "Set ", "give ": "set "}
LITERAL = r"""\[[^]]*\]|"[^"]*"|'[^']*'|True|False|\d+|\.\.\."""


def format_text(text: str, css_class: str = "") -> str:
    """Convert text to markup for an HTML widget."""
    return f'<div class="mathjax_ignore {css_class}">{html.escape(text)}</div>'


def format_table(table: pd.DataFrame) -> str:
    """Convert a table of text to markup that scrolls."""
    with pd.option_context("display.max_colwidth", None):
        markup = table.to_html(index=False, border=0, na_rep="")
    return f'<div class="mathjax_ignore workbench-rows">{markup}</div>'


def create_row(*children: Any) -> Any:
    """Create a box whose children wrap to the next line."""
    return w.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def create_button(description: str, on_click: Any) -> Any:
    """Create a button as wide as its text. ``on_click`` takes no argument."""
    button = w.Button(description=description, layout={"width": "auto"})
    button.on_click(lambda _: on_click())
    return button


def set_visible(widget: Any, is_visible: object) -> None:
    """Show or hide a widget."""
    widget.layout.display = None if is_visible else "none"


def translate_arguments(message: str, options: Mapping[str, Option]) -> str:
    """Replace the keyword arguments in a library message by the labels of their controls.

    >>> unit = Option(str, "", None, "Time unit", {"seconds": "s"})
    >>> translate_arguments('Give unit="s", or case=["a", "b"].', {"unit": unit, "case": unit})
    'Set “Time unit: seconds”, or “Time unit: a + b”.'
    """

    def format_argument(match: re.Match[str]) -> str:
        option, value = options[match["name"]], None
        with suppress(ValueError, SyntaxError):
            value = ast.literal_eval(match["value"] or "")
        choices = option.values.items() if isinstance(option.values, dict) else ()
        text = next((label for label, each in choices if each == value), value)
        text = " + ".join(map(str, text)) if isinstance(text, list) else text
        suffix = "" if text in (None, ...) or text is True else f": {text or 'none'}"
        return f"{VERBS.get(match['verb'], '')}“{option.label}{suffix}”"

    names = "|".join(name for name, option in options.items() if option.label)
    message = re.sub(r"log\.switches\((threshold=[^)]*|threshold)\)", "threshold=", message)
    pattern = rf"(?P<verb>[Gg]ive )?\b(?P<name>{names})=(?P<value>{LITERAL})?"
    return re.sub(pattern, format_argument, message)
