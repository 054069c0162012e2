"""The table that ``SequentialPatterns.rules`` returns."""

from typing import Any

import pandas as pd

from workbench.patterns import format_pattern

PREFIX_BY_COLUMN = {"antecedent": "", "consequent": "→ "}


class RuleFrame(pd.DataFrame):
    """A DataFrame whose patterns remain tuples, and are displayed with arrows."""

    @property
    def _constructor(self) -> type["RuleFrame"]:
        return RuleFrame

    def _format_patterns(self) -> Any:
        table = pd.DataFrame(self, copy=True)
        for index, name in enumerate(table.columns):
            if name in PREFIX_BY_COLUMN:
                cells = [
                    PREFIX_BY_COLUMN[name] + format_pattern(cell)
                    if isinstance(cell, tuple)
                    else cell
                    for cell in table.iloc[:, index]
                ]
                table.isetitem(index, pd.array(cells, object))
        return table

    def __repr__(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            return repr(self._format_patterns())

    def _repr_html_(self) -> Any:
        with pd.option_context("display.max_colwidth", None):
            return self._format_patterns()._repr_html_()
