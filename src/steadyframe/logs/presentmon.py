"""PresentMon, and the tools that write its columns: OCAT, FrameView and CapFrameX."""

import math

import polars as pl

from steadyframe.logs import clock, streams
from steadyframe.logs.header import Layout
from steadyframe.logs.numbers import median
from steadyframe.logs.table import Table
from steadyframe.logs.terms import Doubt, Fields

LAYOUTS = (
    Layout("FrameView", "presents", ("msbetweenpresents",), ("gpu", "cpu", "resolution")),
    Layout("OCAT", "presents", ("msbetweenpresents",), ("motherboard",)),
    Layout("PresentMon", "presents", ("msbetweenpresents",)),
    Layout("PresentMon 2", "CPU starts", ("frametime",), ("swapchainaddress",)),
    Layout("PresentMon 2.0", "CPU starts", ("cpubusy", "cpuwait")),
)
# With more of the clock than this to each frame, its unit was misjudged.
FASTEST_PACE = 50
MISSING = "frames are missing, as with --exclude_dropped, so these are timed from row to row"


def read(table: Table) -> Fields:
    columns = table.layout.frame_time
    whole = pl.sum_horizontal("ms", *columns[1:])
    is_own = pl.lit(True)
    if "frametype" in table.header.names:
        is_own = pl.col("frametype").str.contains("(?i)application").fill_null(True)
    pieces = (
        piece.select(pl.exclude("ms", *columns, "frametype"), ms=whole, own=is_own)
        for piece in table.pieces(columns, [*streams.COLUMNS, "frametype"])
    )
    rows = streams.choose(table, pieces, "ms")
    presented, rows = len(rows), _without_generated(rows)
    table.facts["generated"] = presented - len(rows)
    rows = rows.with_columns(ms=table.in_ms(rows["ms"], "ms"))
    rows = clock.in_order(rows, table.clock, table.facts)
    if table.clock.name in ("timeinqpc", "cpustartqpc", "qpctime"):
        rows = rows.with_columns(pl.col("clock") / _counts_per_ms(rows, table))
    # Some versions write milliseconds under TimeInSeconds.
    ms, (steps, pace) = rows["ms"], clock.check(rows, table.clock._replace(unit=None))
    if pace == 1:
        return table.fields(ms, clock.doubt_at(clock.gaps(ms, steps), ms))
    if (steps == 0).any() or not 1 < pace < FASTEST_PACE:
        return table.fields(ms, Doubt("its frame times do not add up to the time on its clock"))
    doubt = Doubt(MISSING, ("mean_fps",))
    return table.fields(steps.zip_with(steps.fill_null(0) > 0, ms), doubt)


def _counts_per_ms(rows: pl.DataFrame, table: Table) -> float:
    """Not in the file. A multiple of Windows' usual 10 MHz is that, with rows missing."""
    rate = median(rows["clock"].diff() / rows["ms"].shift(int("start" in table.clock.name)))
    return 10_000 if rate > 5000 and abs(math.remainder(rate, 10_000)) < 500 else rate


def _without_generated(rows: pl.DataFrame) -> pl.DataFrame:
    """A generated frame's row holds 0, a copy of the game's frame time, or a part of it."""
    if (rows["ms"] == 0).sum() > len(rows) / 4:  # Not every tool keeps the FrameType column.
        rows = rows.with_columns(pl.col("own") & (pl.col("ms") > 0))
    if rows["own"].all() or not rows["own"].any():
        return rows
    ms, own = pl.col("ms"), pl.col("own")
    games = pl.when(own).then(ms)
    is_part = ms.ne_missing(games.forward_fill()) & ms.ne_missing(games.backward_fill())
    parts = (ms * is_part).cum_sum().filter(own)
    return rows.select(ms.filter(own) + parts.diff().fill_null(parts), pl.col("clock").filter(own))
