"""The statistics' bulk operations on Polars columns."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from steadyframe.core.stats import NEIGHBOURS, Arithmetic, stands_out

# Hitches are sought among this many frames at a time, which keeps memory flat.
STRIDE = 1 << 18


class PolarsArithmetic(Arithmetic):
    def sort(self, values: Any) -> Any:
        return values.sort()

    def total(self, values: Any) -> float:
        return float(values.sum())

    def subtract(self, values: Any, others: Any) -> Any:
        return values - others

    def largest(self, values: Any) -> float:
        return float(values.max())

    def outliers(self, values: Sequence[float]) -> list[int]:
        column, found = pl.Series(values), []
        for first in range(0, len(column), STRIDE):
            start = max(0, first - NEIGHBOURS)
            rows = start + self._outliers(column[start : first + STRIDE + NEIGHBOURS])
            found += rows.filter(rows.is_between(first, first + STRIDE, "left")).to_list()
        return found

    def _outliers(self, column: pl.Series) -> pl.Series:
        window = 2 * NEIGHBOURS + 1
        # A rolling median is slow, so it is taken only near frames that stand out from this
        # lower bound of it: the least value in an unbroken half of a window cannot be above
        # the window's median.
        halves = column.rolling_min(NEIGHBOURS + 1).fill_null(0)
        bound = halves.reverse().rolling_max(NEIGHBOURS + 1, min_samples=1).reverse()
        suspect = pl.Series(stands_out(column, bound))
        near = suspect.cast(pl.Int32).rolling_max(window, center=True, min_samples=1) > 0
        kept = column.filter(near)
        typical = kept.rolling_median(window, center=True, min_samples=1)
        found = pl.Series(stands_out(kept, typical)) & suspect.filter(near)
        return near.arg_true().filter(found)


POLARS = PolarsArithmetic()
