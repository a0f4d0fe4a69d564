"""Every frame statistic, defined once for the live meter, the command line and the report."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

HITCH_RATIO = 1.5
HITCH_EXCESS_MS = 4.0
# What is "typical around" a frame is the median of it and this many frames on each side.
NEIGHBOURS = 15


class Stats(NamedTuple):
    """A summary of frames. With no frames the figures are 0; what was not measured is None."""

    frames: int = 0
    duration_s: float = 0.0
    mean_fps: float = 0.0
    mean_ms: float = 0.0
    median_ms: float = 0.0
    p95_ms: float = 0.0
    p99_ms: float = 0.0
    max_ms: float = 0.0
    low_1pct_fps: float = 0.0
    hitches: int = 0
    target_fps: float | None = None
    work_mean_ms: float | None = None
    work_p99_ms: float | None = None
    budget_used_pct: float | None = None


def quantile(ordered: Sequence[float], share: float) -> float:
    """Linear interpolation between the two nearest ranks of values in rising order."""
    rank = share * (len(ordered) - 1)
    below, above = ordered[math.floor(rank)], ordered[math.ceil(rank)]
    return float(below + (above - below) * (rank % 1))


def slowest_percent(frames: int) -> int:
    """How many frames the 1% low averages."""
    return math.ceil(frames / 100)


def stands_out(ms: Any, typical_ms: Any) -> Any:
    """The hitch rule. Takes numbers or whole arrays."""
    return (ms >= typical_ms * HITCH_RATIO) & (ms >= typical_ms + HITCH_EXCESS_MS)


def typical_around(values: Sequence[float], index: int) -> float:
    return quantile(sorted(values[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]), 0.5)


class Arithmetic:
    """The bulk operations behind the statistics, in plain Python.

    A subclass swaps in array operations for logs of millions of frames.
    """

    def sort(self, values: Sequence[float]) -> Sequence[float]:
        return sorted(values)

    def total(self, values: Sequence[float]) -> float:
        return math.fsum(values)

    def subtract(self, values: Sequence[float], others: Sequence[float]) -> Sequence[float]:
        return [value - other for value, other in zip(values, others, strict=True)]

    def largest(self, values: Sequence[float]) -> float:
        return max(values)

    def outliers(self, values: Sequence[float]) -> list[int]:
        """Indexes of the values that stand out from what is typical around them."""
        found = []
        stride = 4 * NEIGHBOURS
        for first in range(0, len(values), stride):
            # No median is below the least value nearby, which spares most frames a sort.
            nearby = values[max(0, first - NEIGHBOURS) : first + stride + NEIGHBOURS]
            least = min(nearby)
            if stands_out(max(nearby), least):
                found += [
                    index
                    for index, ms in enumerate(values[first : first + stride], first)
                    if stands_out(ms, least) and stands_out(ms, typical_around(values, index))
                ]
        return found


PLAIN = Arithmetic()


def find_hitches(
    intervals_ms: Sequence[float],
    periods_ms: Sequence[float] | None = None,
    idle_ms: Sequence[float] | None = None,
    arithmetic: Arithmetic = PLAIN,
) -> list[int]:
    """Indexes of the hitches.

    A frame that kept to its own target period (0 for none) is no hitch, and time spent idle,
    waiting for input, does not count against it.
    """
    if idle_ms is not None:
        intervals_ms = arithmetic.subtract(intervals_ms, idle_ms)
    return [
        index
        for index in arithmetic.outliers(intervals_ms)
        if periods_ms is None or stands_out(intervals_ms[index], periods_ms[index])
    ]


def summarize(
    intervals_ms: Sequence[float],
    hitches: int,
    work_ms: Sequence[float] | None = None,
    periods_ms: Sequence[float] | None = None,
    arithmetic: Arithmetic = PLAIN,
) -> Stats:
    """Statistics of frames, from columns with one value a frame and the count of `find_hitches`."""
    frames = len(intervals_ms)
    if not frames:
        return Stats()
    ordered = arithmetic.sort(intervals_ms)
    total_ms = arithmetic.total(ordered)
    slowest = ordered[-slowest_percent(frames) :]
    period_ms = 0.0 if periods_ms is None else quantile(arithmetic.sort(periods_ms), 0.5)
    work_mean_ms = work_p99_ms = budget_used_pct = None
    if work_ms is not None:
        work_mean_ms = arithmetic.total(work_ms) / frames
        work_p99_ms = quantile(arithmetic.sort(work_ms), 0.99)
        if periods_ms is not None and period_ms:
            budget_used_pct = 100 * work_mean_ms * frames / arithmetic.total(periods_ms)
    return Stats(
        frames=frames,
        duration_s=total_ms / 1000,
        mean_fps=rate(frames, total_ms),
        mean_ms=total_ms / frames,
        median_ms=quantile(ordered, 0.5),
        p95_ms=quantile(ordered, 0.95),
        p99_ms=quantile(ordered, 0.99),
        max_ms=float(ordered[-1]),
        low_1pct_fps=rate(len(slowest), arithmetic.total(slowest)),
        hitches=hitches,
        target_fps=round(1000 / period_ms, 3) if period_ms else None,
        work_mean_ms=work_mean_ms,
        work_p99_ms=work_p99_ms,
        budget_used_pct=budget_used_pct,
    )


def rate(frames: int, total_ms: float) -> float:
    return 1000 * frames / total_ms if total_ms else 0.0
