"""The one look of every plot: colours that colour-blind readers can tell apart, and plain text."""

import base64
import functools
import io
import re
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from workbench.utils._clock import TIME_UNITS, format_seconds

P = ParamSpec("P")
R = TypeVar("R")

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
BLUE, ORANGE, _, RED = COLOURS[:4]
GREY = "#999999"
MAX_LABEL_LINES = 6
NO_BREAK_SPACE = "\u00a0"
ROUND_SECONDS = [0.001, 0.01, 0.1, 0.3, 1, 3, 10, 30, 120, 300, 900, 3600, 10_800, 43_200]
ROUND_SECONDS += [86_400 * days for days in (2, 7, 30, 100, 365)]
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "font.size": 9,
    "image.cmap": "Blues",
    "legend.frameon": False,
}


def apply_style(draw: Callable[P, R]) -> Callable[P, R]:
    """Draw in the workbench's style, without changing the user's own settings."""

    @functools.wraps(draw)
    def draw_with_style(*args: P.args, **options: P.kwargs) -> R:
        with mpl.rc_context(STYLE):
            return draw(*args, **options)

    return draw_with_style


@apply_style
def create_panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (5.5, 3.4), **options: Any
) -> Any:
    """Create a figure in the workbench's style.

    Parameters
    ----------
    rows : int, default 1
        The number of rows of axes.
    columns : int, default 1
        The number of columns of axes.
    size : tuple, default (5.5, 3.4)
        The width and height of each axes, in inches.
    **options
        Arguments of ``matplotlib.pyplot.subplots``.

    Returns
    -------
    Axes or ndarray of Axes
        The axes, as ``subplots`` returns them.
    """
    inches = (size[0] * columns, size[1] * rows)
    return plt.subplots(rows, columns, figsize=inches, layout="constrained", **options)[1]


def get_axes(ax: Axes | None, width: float = 7, height: float = 3.6) -> Axes:
    """The caller's axes, or new ones."""
    return ax or create_panels(size=(width, height))


def escape_label(name: object, width: int = 60) -> str:
    """Wrap a user's text to ``width`` characters, and keep it from being parsed as mathtext.

    Lines break before an arrow where possible. Beyond ``MAX_LABEL_LINES``, the middle is elided.

    >>> print(escape_label("front door → hall → kitchen light", 20))
    front door → hall
    → kitchen light
    """
    text = str(name)
    if len(text) > width:
        steps = (step.replace(" ", NO_BREAK_SPACE) for step in re.split(" (?=→ )", text))
        source = " ".join(
            step if len(step) <= width else step.replace(NO_BREAK_SPACE, " ") for step in steps
        )
        lines = textwrap.wrap(source, width, break_on_hyphens=False)
        if len(lines) > MAX_LABEL_LINES:
            lines[MAX_LABEL_LINES - 2 : -1] = [f"… {len(lines) - MAX_LABEL_LINES + 1} more lines"]
        text = "\n".join(lines).replace(NO_BREAK_SPACE, " ")
    return text.replace("$", r"\$")


def format_p_value(p_value: float) -> str:
    """Format a p-value. One that underflowed is shown as a bound."""
    return f"p = {p_value:.2g}" if p_value > 1e-300 else "p < 1e-300"


def format_duration_axis(ax: Axes, label: str, *, log_scale: bool) -> None:
    """Label an x axis of seconds with round durations, such as 10 s, 5 min and 2 h."""
    low, high = ax.get_xlim()
    if log_scale:
        ticks = [tick for tick in ROUND_SECONDS if low <= tick <= high]
        ticks = ticks[:: len(ticks) // 8 + 1] if len(ticks) > 1 else [low, high]
        ax.set_xticks(ticks, list(map(format_seconds, ticks)))
        ax.set(xlabel=label, xlim=(low, high))
        ax.minorticks_off()
        return
    unit = next((u for u, size in TIME_UNITS.items() if high >= 3 * size), "s")
    ticks = [tick for tick in MaxNLocator(8).tick_values(0, high / TIME_UNITS[unit]) if tick >= 0]
    ax.set_xticks([tick * TIME_UNITS[unit] for tick in ticks], [f"{tick:g}" for tick in ticks])
    ax.set(xlabel=f"{label} ({unit})", xlim=(low, high))


def set_tick_labels(axis: Any, names: Any, **options: Any) -> None:
    """Label positions 0, 1, 2... with users' names."""
    axis.set_ticks(range(len(names)), [escape_label(name) for name in names], **options)


def format_time_axis(ax: Axes, times: Any) -> None:
    """Label the x axis for these times, which are datetimes or seconds."""
    if times.dtype.kind != "M":
        ax.set_xlabel("time (s)")
        return
    zone = getattr(times.dtype, "tz", None)
    locator = AutoDateLocator(tz=zone)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=zone))
    ax.set_xlabel(f"time ({zone})" if zone else "time")


def draw_message(ax: Axes, message: str) -> Axes:
    """Write a message where there is nothing to draw."""
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def encode_figure(artist: Any, format: str, stamp: str = "", dpi: int = 100) -> bytes:
    """Render a figure, or that of an ``Axes``, with a stamp in its corner, and close it."""
    figure, image = artist.get_figure(root=True), io.BytesIO()
    figure.text(1, 0, escape_label(stamp, 120), ha="right", va="top", size=8, color="0.35")
    metadata = {"Software": None} if format == "png" else None
    with mpl.rc_context({"pdf.fonttype": 42}):  # TrueType, since journals reject Type 3 fonts
        figure.savefig(image, format=format, dpi=dpi, bbox_inches="tight", metadata=metadata)
    plt.close(figure)
    return image.getvalue()


def encode_png(artist: Any, stamp: str = "") -> str:
    """Render a figure as base64, for a page or a notebook."""
    return base64.b64encode(encode_figure(artist, "png", stamp)).decode()
