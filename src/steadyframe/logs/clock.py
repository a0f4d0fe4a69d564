"""A file's own clock, and the one check of its rows against it."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from steadyframe.core.stats import stands_out
from steadyframe.logs.header import UNITS, Line
from steadyframe.logs.numbers import TIME_OF_DAY, median
from steadyframe.logs.terms import MS_PER_UNIT, Doubt, Fields, LogError

WORDS = "time|stamp|elapsed|clock|ticks?|epoch|unix|now|start|perfcounter|monotonic|qpc|seconds"
# Columns that are a clock by name. Any other with one of the words is a clock only if it rises.
NAME = rf"(t|(cpustart)?({WORDS}|in)+)({'|'.join(UNITS.values())})?"
HALF_DAY_S = 12 * 3600
# How far clock and frame times may differ; and how far where there is cause for suspicion.
LOOSE, TIGHT = 0.15, 0.01
# The two are compared over this many stretches, so that rounding, a pause or a join is no matter.
STRETCHES = 15
# Real frame times never keep to one direction for this many different values.
FEWEST_IN_ORDER = 20


class Clock(NamedTuple):
    name: str = ""
    unit: str | None = None
    is_time_of_day: bool = False

    def steps(self, ticks: pl.Series) -> pl.Series:
        """From each row to the next."""
        steps = ticks.set(~ticks.is_finite(), None).diff()
        # Across midnight, and on a 12-hour clock across one o'clock.
        return steps - (steps / HALF_DAY_S).round() * HALF_DAY_S if self.is_time_of_day else steps


def find(header: Line, besides: tuple[str, ...] = (), known: str = "") -> Clock:
    """The finest of the columns that tell the time."""
    found = {Clock(): (False, 0)}
    for name in [known] if known else [each for each in header.names if each not in ("", *besides)]:
        cells, is_named = header.column(name), bool(known or re.fullmatch(NAME, name))
        if any(re.search(TIME_OF_DAY, cell) for cell in cells[:3]):
            found[Clock(name, "s", is_time_of_day=True)] = True, len({*cells})
        elif (is_named and any(cells)) or (re.search(WORDS, name) and rises(header.values(name))):
            found[Clock(name, header.unit(name))] = is_named, len({*cells})
    return max(found, key=found.__getitem__)


def rises(values: list[float]) -> bool:
    return len({*values}) != 1 and sum(a > b for a, b in pairwise(values)) <= len(values) / 20


def in_order(rows: pl.DataFrame, clock: Clock, facts: Fields) -> pl.DataFrame:
    """Undoes a spreadsheet's sorting. Logs that were joined stay one after the other."""
    if clock.is_time_of_day:
        rows = rows.with_columns(clock=clock.steps(rows["clock"]).fill_null(0).cum_sum())
    ms, ticks = rows["ms"], rows["clock"].drop_nulls()
    is_sorted = ms.is_sorted() or ms.is_sorted(descending=True)
    is_long = is_sorted and ms.n_unique() >= FEWEST_IN_ORDER
    if is_long and ms.is_sorted() and (median(ms) > 5 * ms[1] or median(ms) > 100):
        raise LogError("its values only rise, so they are timestamps or sorted, not frame times")
    if not ticks.is_sorted():
        early = rows.filter(pl.col("clock") <= ticks.head(1000).max())
        if ticks.is_sorted(descending=True) or _fit(early.sort("clock")) > max(0.8, _fit(early)):
            return rows.sort("clock", maintain_order=True)
        if is_sorted and ms.n_unique() > 2:
            raise LogError("its rows have been sorted by frame time; put them back in order")
    elif is_long and ticks.is_empty():
        reason = "its frame times are in order of size; if sorted, they hide every hitch"
        facts["doubt"] = Doubt(reason, ("mean_fps", "p99_ms"))
    return rows


def _fit(rows: pl.DataFrame) -> float:
    """The share of the clock's steps that are as long as the frame on one side of them."""
    ms, steps = rows["ms"], rows["clock"].diff()
    steps *= median(ms) / max(median(steps), 1e-12)
    fits = (steps / ms).is_between(0.75, 1.25) | (steps / ms.shift()).is_between(0.75, 1.25)
    return int(fits.sum()) / len(ms)


def check(
    rows: pl.DataFrame, clock: Clock, *, may_be_part: bool = False
) -> tuple[pl.Series, float]:
    """The clock's steps in ms, and how much of it passes for each ms of the rows.

    That is exactly 1 unless the clock shows that they are not one whole frame after another.
    """
    ms, ticks, steps = rows["ms"], rows["clock"], rows["clock"].diff()
    moves, unit = (steps > 0).arg_true(), clock.unit
    if not clock.name or len(moves) < max(3, 4 * (steps < 0).sum()):
        return steps.clear(len(ms)), 1  # It is no clock.
    edges = moves.gather(sorted({(len(moves) - 1) * n // STRETCHES for n in range(STRETCHES + 1)}))
    paces = ticks.gather(edges).diff() / ms.cum_sum()[edges].diff()
    if not 0 < (pace := median(paces)) < 1e15:
        return steps.clear(len(ms)), 1
    # Without a unit, take the one that comes closest to a row for every frame.
    scale = MS_PER_UNIT[unit] if unit else 1000.0 ** -math.floor(math.log(pace / (1 - LOOSE), 1000))
    steps, pace, may_be_game_time = steps * scale, pace * scale, scale == 1000 or unit == "ms"
    if may_be_part and (paces * scale > 1 + TIGHT).sum() > 0.9 * paces.count():
        return steps, pace
    # A timer keeps time when the frames do not.
    if TIGHT < abs(pace - 1) <= LOOSE and not may_be_game_time and median(steps):
        clocks, frames = (median((each - median(each)).abs()) for each in (steps, ms))
        return steps, pace if 4 * clocks < frames else 1
    return steps, pace if abs(pace - 1) > LOOSE else 1


def gaps(ms: pl.Series, steps: pl.Series) -> pl.Series:
    """Whether time that is in no row passed before each, and enough of it to be a hitch."""
    if not (suspects := steps > 2 * ms).any():  # Spares a large log the rest.
        return suspects
    # A frame's time and its timestamp may be a row apart.
    longest = ms.rolling_max(3, center=True, min_samples=1)
    # A coarse clock stands still, and then jumps.
    is_moving = steps.shift().ne_missing(0) & steps.shift(-1).ne_missing(0)
    return pl.Series(stands_out(steps - longest, longest) & is_moving)


def doubt_at(
    gaps: pl.Series, ms: pl.Series, cause: str = "frames are missing or cut short"
) -> Doubt | None:
    if not (rows := gaps.arg_true().to_list()):
        return None
    first = f"{math.floor(ms.head(rows[0]).sum()) / 1000} s"
    where = f"a gap at {first}" if len(rows) == 1 else f"{len(rows):,} gaps, from {first} on"
    return Doubt(f"its clock shows {where}: {cause}; --from or --to can leave that out", gaps=rows)
