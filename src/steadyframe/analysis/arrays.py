"""The statistics' bulk operations on Polars columns."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from steadyframe.core.stats import NEIGHBOURS, Arithmetic, stands_out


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
        column = pl.Series(values)
        typical = column.rolling_median(2 * NEIGHBOURS + 1, center=True, min_samples=1)
        return pl.Series(stands_out(column, typical)).arg_true().to_list()


POLARS = PolarsArithmetic()
