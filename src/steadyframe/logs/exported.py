"""The CSV that `steadyframe export` writes."""

from typing import get_args

import polars as pl

from steadyframe.logs import clock
from steadyframe.logs.header import Layout, simplified
from steadyframe.logs.table import Table
from steadyframe.logs.terms import Doubt, Fields, IntervalKind

LAYOUTS = (Layout("steadyframe CSV", "unstated events", ("frametimems",), ("measuredbetween",)),)
COLUMNS = ("start_ms", "work_ms", "late_ms", "period_ms", "idle_ms")
INHERITED = Doubt("it was exported from a log that may not hold every whole frame")


def read(table: Table) -> Fields:
    present = {name: simplified(name) for name in COLUMNS if simplified(name) in table.header.names}
    rows = pl.concat(table.pieces(["frametimems", *present.values()], ["measuredbetween"]))
    rows = clock.in_order(rows, table.clock, table.facts)
    if not rows["clock"].is_sorted():  # Two files, joined.
        present.pop("start_ms", None)
    stated = (rows["measuredbetween"][0] or "").strip().casefold()
    kind = next((k for k in get_args(IntervalKind) if k.casefold() == stated), "unstated events")
    columns = {name: rows[column] for name, column in present.items()}
    doubt = INHERITED if "indoubt" in table.header.names else None
    return table.fields(rows["ms"], doubt, interval_kind=kind, **columns)
