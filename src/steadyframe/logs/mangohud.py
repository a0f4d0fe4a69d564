"""MangoHud 0.6 and later."""

import polars as pl

from steadyframe.logs import clock
from steadyframe.logs.header import Layout
from steadyframe.logs.numbers import median
from steadyframe.logs.table import Table
from steadyframe.logs.terms import Fields

LAYOUTS = (Layout("MangoHud", "presents", ("frametime",), ("fps", "elapsed", "cpuload")),)


def read(table: Table) -> Fields:
    rows = pl.concat(table.pieces(["frametime", "fps", "elapsed"]))
    # Versions up to 0.6.8 wrote microseconds under the same name; the fps column tells which.
    unit = "us" if median(rows["fps"] * rows["ms"]) > 30_000 else "ms"
    rows = rows.with_columns(ms=table.in_ms(rows["ms"], unit))
    rows = clock.in_order(rows, table.clock, table.facts)
    ms, (steps, pace) = rows["ms"], clock.check(rows, table.clock._replace(unit="ns"))
    # Time jumps about at a damaged cell, and back where logs were joined.
    steps = steps.set((steps < 0) | (steps.shift(-1) < 0), median(steps)).fill_null(0)
    if pace == 1:
        return table.fields(ms, clock.doubt_at(clock.gaps(ms, steps), ms))
    table.warnings.append(
        f"sampled about every {median(steps):.0f} ms, so it shows only the duration and an "
        "estimate of the mean FPS; record with log_interval=0 for the rest"
    )
    return table.fields(ms, start_ms=steps.cum_sum(), sampled=True)
