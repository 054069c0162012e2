"""The explorer's settings: which events to look at, how to mine them, and what to compare."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.events._log import EventLog
from workbench.explorer._calls import LOG, Program
from workbench.explorer._methods import (
    COMPARED_TOP_K,
    GROUP_OPTIONS,
    METHODS,
    SURROGATE_OPTIONS,
    THRESHOLD,
    Option,
)
from workbench.explorer._widgets import CONTROL_LAYOUT, UNSET, format_text, set_visible

MAX_PATTERNS = 200_000  # where a search is given up, long before memory runs short
MAX_LISTED_SENSORS = 1000  # the list widget takes quadratic time
MAX_UNSPLIT_VALUES = 5  # a numeric attribute with more values is first split at its median
SURROGATES = ("surrogates",)  # a choice of the Compare list that no attribute's name can equal


class Controls:
    """The widgets for one log. Each method keeps its own settings.

    A setting that the user has not edited follows the log, and ``show_settings`` displays it.
    """

    def __init__(self, log: EventLog, on_change: Callable[[], None]) -> None:
        self._log, self._on_change = log, on_change
        self._edited: set[Any] = set()
        self._is_muted = False
        self.start, self.end = _create_time_controls(log)
        self._full_range = self.start.value, self.end.value
        all_names = log.sensors()["sensor"].tolist()
        names = sorted(all_names[:MAX_LISTED_SENSORS])
        self._lists_all_sensors = len(names) == len(all_names)
        self.sensors = w.SelectMultiple(
            description="Sensors", options=names, value=names, rows=5, **CONTROL_LAYOUT
        )
        self.threshold = _create_control(THRESHOLD)
        titles = {method.title: key for key, method in METHODS.items()}
        self.method = w.Dropdown(description="Method", options=titles, **CONTROL_LAYOUT)
        self.settings = {key: _create_controls(each.options) for key, each in METHODS.items()}

        attributes = log.case_attributes
        self._attributes = attributes.loc[:, attributes.nunique() > 1]
        choices = [(str(name), name) for name in self._attributes]
        self.compare = w.Dropdown(
            description="Compare",
            options=[
                ("nothing", UNSET),
                ("with chance (surrogates)", SURROGATES),
                *((f"cases by {label}", name) for label, name in choices),
            ],
            **CONTROL_LAYOUT,
        )
        strata = GROUP_OPTIONS["strata"]._replace(values=[("nothing", UNSET), *choices])
        self.group_settings = _create_controls(GROUP_OPTIONS | {"strata": strata})
        self.surrogate_settings = _create_controls(SURROGATE_OPTIONS)

        scope = [self.start, self.end, self.sensors]
        groups = [*self.settings.values(), self.group_settings, self.surrogate_settings]
        for widget in chain(
            scope, [self.threshold, self.method, self.compare], *map(dict.values, groups)
        ):
            widget.observe(partial(self._on_edit, widget), "value")
        self._question, self._method_box, self._comparison_box = w.HTML(), w.VBox(), w.VBox()
        self._arrange_controls()
        search = [self.method, self._question, self._method_box, self.compare, self._comparison_box]
        set_visible(self.threshold, log.numeric)
        self.view = w.VBox(
            [self.threshold, *search, w.HTML("<hr>"), *scope], layout={"width": "260px"}
        )

    @contextmanager
    def _mute_changes(self) -> Iterator[None]:
        self._is_muted = True
        try:
            yield
        finally:
            self._is_muted = False

    def _on_edit(self, widget: Any, _: Any) -> None:
        if self._is_muted:
            return
        self._edited.add(widget)
        if widget is self.compare and self.compare.value not in (UNSET, SURROGATES):
            values = self._attributes[self.compare.value]
            is_numeric = values.dtype.kind in "iuf"
            is_split = is_numeric and values.nunique() > MAX_UNSPLIT_VALUES
            split = self.group_settings["split_at"]
            set_visible(split, is_numeric)
            with self._mute_changes():
                split.value = f"{values[values > values.min()].median():.12g}" if is_split else ""
        if widget in (self.method, self.compare):
            self._arrange_controls()
        self._on_change()

    def _get_comparison_settings(self) -> dict[str, Any]:
        if self.compare.value == UNSET:
            return {}
        return self.surrogate_settings if self.compare.value == SURROGATES else self.group_settings

    def _arrange_controls(self) -> None:
        self._question.value = format_text(METHODS[self.method.value].question, "workbench-hint")
        self._method_box.children = list(self.settings[self.method.value].values())
        self._comparison_box.children = list(self._get_comparison_settings().values())

    def show_settings(self, settings: dict[str, Any]) -> None:
        """Display the values that the search chose for the controls that are not edited."""
        with self._mute_changes():
            for name, widget in self.settings[self.method.value].items():
                if widget not in self._edited and settings[name] is not None:
                    widget.value = settings[name]
            if gap := self.settings[self.method.value].get("gap"):
                set_visible(gap, settings["by"] == "silence")

    def build_filter_program(self) -> Program:
        """Build the call that filters ``log`` to the chosen dates and sensors."""
        bounds = zip(("start", "end"), (self.start, self.end), self._full_range, strict=True)
        options = {
            name: str(widget.value) if self._log.clock.dated else widget.value
            for name, widget, initial in bounds
            if widget.value not in (None, initial)
        }
        chosen = set(self.sensors.value)
        others = [name for name in self.sensors.options if name not in chosen]
        if others:
            is_shorter = len(others) < len(chosen) or not self._lists_all_sensors
            options |= {"exclude": others} if is_shorter else {"events": sorted(chosen)}
        return [("log", LOG.filter(**options))] if options else []

    def collect_options(self) -> dict[str, Any]:
        """Return the options for ``Method.plan_search``."""
        controls = self.settings[self.method.value]
        given = {name: each for name, each in controls.items() if each in self._edited}
        given |= {"threshold": self.threshold} | self._get_comparison_settings()
        options = {name: _parse_value(widget) for name, widget in given.items()}
        options = {name: value for name, value in options.items() if value not in (None, UNSET)}
        if self.compare.value != UNSET and "top_k" in controls:
            options.setdefault("top_k", COMPARED_TOP_K)
        if self.compare.value not in (UNSET, SURROGATES):
            options["groups"] = self.compare.value
        if self.method.value != "routines":
            options["max_patterns"] = MAX_PATTERNS
        return options


def _create_time_controls(log: EventLog) -> list[Any]:
    """Create From and Before, which start just outside the log."""
    first, last = log.clock.to_index(log.times[[0, -1]])
    if log.clock.dated:
        first, last = (time.tz_localize(None).floor("min") for time in (first, last))
        first, last = first.to_pydatetime(), (last + pd.Timedelta(minutes=1)).to_pydatetime()
        create, unit = w.NaiveDatetimePicker, ""
    else:
        first, last, create, unit = first // 1, last // 1 + 1, w.FloatText, " (s)"
    layout = CONTROL_LAYOUT | {"style": {"description_width": "initial" if unit else "45px"}}
    return [
        create(description=label + unit, value=value, **layout)
        for label, value in (("From", first), ("Before", last))
    ]


def _create_control(option: Option) -> Any:
    """Create the widget that suits an option's type and values."""
    shared = {"description": option.label, "tooltip": option.help, **CONTROL_LAYOUT}
    if option.default is not None and not callable(option.default):
        shared["value"] = option.default
    if option.type is bool:
        return w.Checkbox(**shared)
    if option.values is not None and option.type is str:
        return w.Dropdown(options=option.values, **shared)
    if option.values is not None:
        return w.SelectionSlider(options=option.values, continuous_update=False, **shared)
    if option.type is int:
        return w.BoundedIntText(min=1, max=10**9, **shared)
    placeholder = "a number" if option.type is float else "such as 5min"
    return w.Text(placeholder=placeholder, continuous_update=False, **shared)


def _create_controls(options: dict[str, Option]) -> dict[str, Any]:
    return {name: _create_control(option) for name, option in options.items() if option.label}


def _parse_value(widget: Any) -> Any:
    """Return a control's value. That of a text box is nothing, a number, or text."""
    if not isinstance(widget, w.Text):
        return widget.value
    text = widget.value.strip()
    try:
        return float(text) if any(map(str.isdigit, text)) else text or None
    except ValueError:
        return text
