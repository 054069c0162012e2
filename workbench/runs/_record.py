"""``Run``: how a notebook reports its tables, figures and metrics.

Each is shown with its data source, and tagged in the output's metadata. An executed notebook thus
holds the whole run, and the runner writes the CSV, PNG and JSON files from it afterwards.
"""

import html
import math
import platform
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

from workbench.datasets.source import UNSTATED, Source
from workbench.io._export import format_csv
from workbench.plots._charts import remove_empty_panels
from workbench.plots._style import encode_png
from workbench.runs._claims import tabulate_claims, validate_claim
from workbench.runs._metadata import METADATA_KEY

VERSIONED = ("pattern-workbench", "numpy", "pandas", "scipy", "scikit-learn", "matplotlib")


class Run:
    """Report a notebook's tables, figures and metrics, each with its data source.

    Parameters
    ----------
    source : Source, default UNSTATED
        The origin of the data. For a table or figure, ``None`` means the run's.
    """

    def __init__(self, source: Source = UNSTATED) -> None:
        self.source = source
        if source != UNSTATED:
            print(f"This run uses {source}. {source.note}".strip())

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        source: Source | str | Iterable[Source | str | None] | None = None,
        digits: int = 3,
    ) -> None:
        """Display a table, which the runner saves as ``NAME.csv``.

        Parameters
        ----------
        name : str
            The file's name without its extension: letters, digits, ``_`` and ``-``.
        table : DataFrame
            The table.
        caption : str
            The caption.
        source : Source, str or a sequence of them, default None
            The origin of the data, or one origin for each row, in the rows' order. ``None`` means
            the run's. Origins that differ are displayed in a ``data`` column.
        digits : int, default 3
            The number of decimal places to display.
        """
        if any(table.index.names) or table.index.dtype.kind not in "iu":
            table = table.reset_index()
        if table.columns.nlevels > 1:
            table = table.set_axis([" ".join(map(str, c)).strip() for c in table.columns], axis=1)
        is_single = source is None or isinstance(source, Source | str)
        given: Any = [source] if is_single else source
        origins = [str(each or self.source) for each in given]
        if not is_single and len(origins) != len(table):
            raise ValueError(f"source has {len(origins)} items, but table has {len(table)} rows.")
        distinct = list(dict.fromkeys(origins)) or [str(self.source)]
        saved = table.copy()
        is_mixed = len(distinct) > 1
        column: Any = origins if is_mixed else distinct[0]
        saved.insert(saved.shape[1], "data", column, allow_duplicates=True)
        self._display_record(
            _render_table(
                saved if is_mixed else table, f"{caption} ({'; '.join(distinct)})", digits
            ),
            kind="table",
            name=_make_file_name(name, "csv"),
            csv=format_csv(saved),
            sources=distinct,
        )

    def claims(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Display a paper's claims with their verdicts, which the report lists first.

        The runner saves the rows of every call in ``claims.json``.

        Parameters
        ----------
        rows : iterable of mapping
            One for each claim, with these keys. ``claim`` and ``measure`` are in words. ``paper``
            (the published figure), ``paper_method`` (the paper's method in this run),
            ``our_method`` and ``baseline`` are each a number, text or ``None``. ``verdict`` is
            ``"reproduced"``, ``"direction only"``, ``"not reproduced"`` or ``"can't be tested"``.
            ``note`` is optional, as is ``source``, a Source or text that defaults to the run's.
        """
        claims = [validate_claim(row, self.source) for row in rows]
        bundle = _render_table(tabulate_claims(claims), "Claims and verdicts")
        self._display_record(bundle, kind="claims", claims=claims)

    def figure(
        self, name: str, picture: Any, caption: str, *, source: Source | str | None = None
    ) -> None:
        """Display a figure, which the runner saves as ``NAME.png``.

        A panel with no data is removed, and its message joins the caption. A figure with no other
        panel is not saved.

        Parameters
        ----------
        name : str
            The file's name without its extension: letters, digits, ``_`` and ``-``.
        picture : Figure or Axes
            The figure, which is closed afterwards.
        caption : str
            The caption.
        source : Source or str, default None
            The origin of the data. For a table or figure, ``None`` means the run's.
        """
        origin = str(source or self.source)
        file_name, figure = _make_file_name(name, "png"), picture.get_figure(root=True)
        messages = remove_empty_panels(figure)
        text = " ".join([f"{caption} ({origin})", *messages])
        if messages and not figure.axes:
            plt.close(figure)
            print(text)
            return
        bundle = {"text/plain": text, "image/png": encode_png(figure, origin)}
        self._display_record(bundle, kind="figure", name=file_name, sources=[origin])

    def metrics(self, **metrics: float) -> None:
        """Display the run's metrics, which the runner saves in ``metrics.json``.

        Parameters
        ----------
        **metrics : float
            The values, by name.
        """
        numbers = {name: float(value) for name, value in metrics.items()}
        lines = [f"{name} = {_format_number(value, 3)}" for name, value in numbers.items()]
        source = self.source
        self._display_record(
            {"text/plain": "\n".join([f"Metrics ({source})", *lines])},
            kind="metrics",
            data={"name": source.name, "real": source.real, "note": source.note},
            metrics={k: v if math.isfinite(v) else None for k, v in numbers.items()},
            versions={"python": platform.python_version()} | {p: version(p) for p in VERSIONED},
            checksums=source.compute_checksums(),
        )

    @staticmethod
    def _display_record(bundle: dict[str, str], **record: Any) -> None:
        display(bundle, raw=True, metadata={METADATA_KEY: record})


def _render_table(table: pd.DataFrame, caption: str, digits: int = 3) -> dict[str, str]:
    """Return the table's MIME bundle, with the caption and the cells escaped in its HTML."""
    table = table.rename_axis(columns=None)  # a name would add an empty first column
    integer_formats = {
        c: "{:.0f}".format for c in table.select_dtypes(float) if _is_count_column(table[c])
    }
    style: Any = {"index": False, "na_rep": "", "formatters": integer_formats}
    style["float_format"] = lambda value: _format_number(value, digits)
    with pd.option_context("display.max_colwidth", None):
        markup = f"<p><b>{html.escape(caption)}</b></p>{table.to_html(border=0, **style)}"
        return {
            "text/plain": f"{caption}\n{table.to_string(**style)}",
            "text/html": f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>',
        }


def _format_number(value: float, digits: int) -> str:
    if value != 0 and abs(value) < 10**-digits / 2:
        return f"{value:.0e}"
    return f"{value:.{digits}f}"


def _is_count_column(column: Any) -> bool:
    """Whether a column of floats holds counts, as one with gaps does."""
    return bool((column.dropna() % 1 == 0).all() and column.max() > 1)


def _make_file_name(name: str, suffix: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError(f'"{name}" names a file, so use only letters, digits, _ and -.')
    return f"{name}.{suffix}"
