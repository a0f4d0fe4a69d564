"""Frames for other tools: a Chrome trace, or one CSV row a frame."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from steadyframe.analysis.blame import slow_frames
from steadyframe.analysis.log import FrameLog
from steadyframe.capture.model import ZoneTime
from steadyframe.core.text import printable
from steadyframe.render.causes import what

FRAMES_TRACK, COLLECTIONS_TRACK = 1, 2
EVENTS_AT_ONCE, FRAMES_AT_ONCE = 10_000, 1000
# Each zone is a column, and a spreadsheet has only so many.
MOST_ZONE_COLUMNS = 200


def write_csv(log: FrameLog, path: Path) -> None:
    import polars as pl

    log.require_every_frame("one row a frame")
    table = log.dataframe().with_columns(measured_between=pl.lit(log.interval_kind))
    if (loop := log.loop) is not None:
        row = pl.col("frame").cast(pl.Int64) - loop.first_index

        def column(values: dict[int, Any], default: Any, kind: Any) -> pl.Expr:
            return row.replace_strict(values, default=default, return_dtype=kind)

        gc_ms = {
            at: sum(each.us for each in found) / 1000 for at, found in loop.collections.items()
        }
        causes = {at: _as_cell(cause) for at, cause in _causes(log).items()}
        largest = sorted(loop.zones.items(), key=lambda zone: -sum(zone[1].ms))[:MOST_ZONE_COLUMNS]
        zones = {
            f"zone {printable('/'.join(names))} ms": row.replace_strict(
                pl.Series(zone.rows), pl.Series(zone.ms), default=0.0, return_dtype=pl.Float64
            )
            for names, zone in largest
        }
        table = table.with_columns(
            gc_ms=column(gc_ms, 0.0, pl.Float64),
            **zones,
            cause=column(causes, "none", pl.String),
        )
    with path.open("wb") as file:
        # The mark makes Excel read UTF-8.
        table.with_columns(pl.selectors.float().round(9)).write_csv(file, include_bom=True)


def write_trace(log: FrameLog, path: Path) -> None:
    log.require_every_frame("a trace")
    events = _events(log)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"displayTimeUnit":"ms","traceEvents":[')
        separator = "\n"
        while some := list(islice(events, EVENTS_AT_ONCE)):
            file.write(separator + ",\n".join(some))
            separator = ",\n"
        file.write("\n]}\n")


def _causes(log: FrameLog) -> dict[int, str]:
    return {frame.row: what(frame.cause) for frame in slow_frames(log)}


def _as_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return re.sub(r"^(?=\s*[-=+@])", "'", printable(text))


def _events(log: FrameLog) -> Iterator[str]:
    """Formatted directly: dictionaries would take several times as long for a million frames."""
    for kind, track, name in [
        ("process_name", FRAMES_TRACK, log.subject or log.path.name),
        ("thread_name", FRAMES_TRACK, "frames"),
        ("thread_name", COLLECTIONS_TRACK, "garbage collection"),
    ]:
        yield json.dumps({"ph": "M", "name": kind, "pid": 1, "tid": track, "args": {"name": name}})
    zones: dict[int, list[ZoneTime]] = {}
    collections = {} if log.loop is None else log.loop.collections
    causes, hitches = _causes(log), set(log.hitches)
    rows, indexes, work_ms, end = log.rows, log.indexes, log.work_ms, 0
    for at, (start_ms, ms) in enumerate(zip(log.start_ms, log.frametime_ms, strict=True)):
        row = rows[at]
        if log.loop is not None and at % FRAMES_AT_ONCE == 0:
            zones = log.loop.zones_in(rows[at : at + FRAMES_AT_ONCE])
        # Lengths come from rounded ends, so that rounding cannot make slices overlap.
        start = max(end, _us(start_ms))
        end = max(start, _us(start_ms + ms))
        details = f'"index":{indexes[at]}'
        if work_ms is not None:
            details += f',"work_ms":{work_ms[at]}'
        if at in hitches:
            details += f',"hitch":true,"cause":{json.dumps(causes.get(row))}'
        yield _slice("frame", "frame", start, end, details)
        yield f'{{"ph":"C","name":"frame time","pid":1,"ts":{start},"args":{{"ms":{ms}}}}}'
        if row in zones:
            yield from _zone_slices(zones[row], start, end)
        for each in collections.get(row, ()):
            began = start + each.start_us
            details = f'"generation":{json.dumps(each.generation)}'
            yield _slice("gc", "gc", began, began + each.us, details, COLLECTIONS_TRACK)


def _zone_slices(zones: list[ZoneTime], start: int, end: int) -> Iterator[str]:
    """A zone's visits in a frame make one slice, moved along if need be so that slices nest."""
    room: dict[tuple[str, ...], tuple[int, int]] = {(): (start, end)}
    for zone in sorted(zones, key=lambda zone: (len(zone.path), zone.start_ms)):
        free_from, free_until = room[zone.path[:-1]]
        began = min(max(free_from, start + _us(zone.start_ms)), free_until)
        ended = min(began + _us(zone.ms), free_until)
        room[zone.path[:-1]], room[zone.path] = (ended, free_until), (began, ended)
        yield _slice(zone.path[-1], "zone", began, ended, f'"calls":{zone.calls}')


def _slice(
    name: str, category: str, start: int, end: int, details: str, track: int = FRAMES_TRACK
) -> str:
    head = _slice_head(name, category, track)
    return f'{head},"ts":{start},"dur":{end - start},"args":{{{details}}}}}'


@lru_cache(maxsize=8192)
def _slice_head(name: str, category: str, track: int) -> str:
    return f'{{"ph":"X","name":{json.dumps(name)},"cat":"{category}","pid":1,"tid":{track}'


def _us(ms: float) -> int:
    return round(ms * 1000)
