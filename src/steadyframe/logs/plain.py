"""A CSV that a game writes itself: a frame time, an fps or a timestamp for each frame."""

import re
from itertools import pairwise

import polars as pl

from steadyframe.core.stats import stands_out
from steadyframe.logs import clock, streams
from steadyframe.logs.header import Layout, Line, simplified, unit_of, words
from steadyframe.logs.numbers import NUMBER, TIME_OF_DAY, median
from steadyframe.logs.table import SHORTEST_MS, Table
from steadyframe.logs.terms import MS_PER_UNIT, Doubt, Fields, LogError

FRAME_TIME = "frame(times?|duration|interval|delta)|delta(time)?|(raw)?dt|interval"
FPS = "(current|inst(ant(aneous)?)?)?(fps|framerate|framespersec(ond)?)"
COUNTER = "frame(no|num|number|index|id|count)?|index"
GREETING = r"pygame(-ce)? \d|Hello from the pygame"
# Rows this far apart come from a timer: if their frame times are shorter, and in any case.
DOUBTFUL_STEP_MS, LONGEST_STEP_MS = 100, 450
# After a step this long, the game may as well have been paused or started again as frozen.
BREAK_MS = 5000
# The step of `time.time()` on Windows, before Python 3.13.
WINDOWS_TICK_MS = 15.625
COARSE = "its timestamps are too few or too coarse; log time.perf_counter()"
SAMPLES = "so they are samples, as in a sensor log, or parts of frames; log every whole frame"
AVERAGES = "averages of many frames, which hide hitches; log time.perf_counter() for each frame"
NO_HEADER = (
    "no frame times found; put commas between the cells, and above them a line with a name such "
    "as dt_s, frametime_ms, fps or time_s, or pass --column"
)


def find_header(lines: list[Line], asked: str | None) -> tuple[Line, Layout]:
    """The layout has no frame time if there is only a clock."""
    # `python game.py > log.csv` has no header, and begins with pygame's greeting.
    top = next((line for line in lines if not re.match(GREETING, "".join(line.cells))), lines[0])
    if len(top.cells) == 1 and _is_value(top.cells[0]):
        # A number too small to be ms or fps is seconds.
        values = top.values(top.names[0])
        is_seconds = sum(value < SHORTEST_MS for value in values) > len(values) / 2
        name = "time" if clock.rises(values) else "dt_s" if is_seconds else ""
        lines = [Line(name, top.number - 1, top.cells + top.below, top.encoding or "utf-8-sig")]
    # A title can read like a column's name, so the header is the last one above the values.
    header, found = None, []
    for line in lines:
        is_units = len(line.cells) > 1 and any(map(unit_of, line.cells))
        is_units &= all(unit_of(cell) or cell in ("", "-", "fps") for cell in line.cells)
        if header and (is_units or any(map(_is_value, line.cells))):
            break
        if named := _candidates(line, asked):
            header, found = line, named
        elif header and sum(map(bool, line.cells)) > sum(map(bool, header.cells)):
            header = None
    if header is None:
        raise LogError(f"no column is named {asked!r}" if asked else NO_HEADER)
    if len(found) > 1:
        raise LogError(f"{' and '.join(found)} could each be the frame time; pass --column")
    if re.fullmatch(COUNTER, name := header.names[header.cells.index(found[0])]):
        raise LogError(f"{found[0]} counts frames, and does not time them")
    is_clock = name == clock.find(header).name
    rises = clock.rises(values := header.values(name)) and (is_clock or _rises_far(values))
    if rises and not re.search(f"{FRAME_TIME}|{FPS}", name):
        return header, Layout("CSV", "unstated events", (), timestamps=name)
    # Some programs put each frame's own time under the header of FRAPS's timestamps.
    may_hold_frames = asked or _is_frame_time(found[0]) or header.names == ["frame", "timems"]
    if is_clock and not may_hold_frames:
        hint = "if it holds how long each frame took, head it frametime and pass --unit"
        cause = f"{found[0]} does not rise as timestamps do"
        raise LogError(f"{cause}; {hint}" if values else NO_HEADER)
    return header, Layout("CSV", "unstated events", (name,))


def read(table: Table) -> Fields:
    (name,), header = table.layout.frame_time or ("",), table.header
    unit = header.unit(name) if name else table.clock.unit
    counters = [each for each in header.names if re.fullmatch(COUNTER, each)][-1:]
    if is_guessed := not table.clock.name:
        table.clock = _unnamed_clock(header, name, counters)
    count = pl.coalesce(*counters, pl.lit("")).str.strip_chars().cast(float, strict=False)
    values = "ms" if name else "clock"
    pieces = table.pieces(table.layout.frame_time, [*streams.COLUMNS, *counters])
    counted = (piece.with_columns(ms=values, count=count).drop(counters) for piece in pieces)
    rows = _without_sum(table, streams.choose(table, counted, unit))
    if (apart := median(rows["count"].sort().diff())) > 1:
        raise LogError(f"its rows are {apart:g} frames apart, {SAMPLES}")
    if not name:
        return _from_timestamps(table, rows)
    if is_fps := bool(re.search(FPS, name)):
        rows = table.keep(rows, rows["ms"] > 1e-6).with_columns(ms=1000 / pl.col("ms"))
        unit, table.choices = "ms", table.choices._replace(unit=None)
    ms, ticks = table.in_ms(rows["ms"], unit), "clock" if table.clock.name else "count"
    rows = clock.in_order(rows.with_columns(ms=ms, clock=ticks), table.clock, table.facts)
    may_be_part = not is_fps and not _is_frame_time(table.choices.column or "dt")
    steps, pace = clock.check(rows, table.clock, may_be_part=may_be_part)
    if pace != 1:
        return _out_of_step(table, rows["ms"], pace, may_be_part=may_be_part, is_guessed=is_guessed)
    if is_fps:
        return _from_rates(table, rows, steps)
    # Between two ordinary frames, a long gap is a pause or a second run, and hides no frame.
    is_break = (steps > BREAK_MS) & ~stands_out((ms := rows["ms"]).rolling_max(2), median(ms))
    return table.fields(ms, clock.doubt_at(clock.gaps(ms, steps) & ~is_break, ms))


def _out_of_step(
    table: Table, ms: pl.Series, pace: float, *, may_be_part: bool, is_guessed: bool
) -> Fields:
    column, step_ms = table.header.cell(table.clock.name), pace * float(ms.sum()) / len(ms)
    apart = f"by its column {column!r} its rows are {step_ms / 1000:.3g} s apart"
    reason = f"{apart}, {SAMPLES}"
    if is_guessed or step_ms < DOUBTFUL_STEP_MS:
        reason += (
            ", or if that is no clock, omit it" if is_guessed else ", or pass that as --column"
        )
    if pace < 1 and table.clock.unit:
        table.warnings.append(f"{apart}, which is less than its frame times")
        return table.fields(ms)
    if is_guessed or (may_be_part and step_ms < DOUBTFUL_STEP_MS):
        return table.fields(ms, Doubt(reason))
    if not may_be_part:
        raise LogError(reason)
    table.warnings.append(reason)
    return table.fields(ms, sampled=True, start_ms=pl.int_range(len(ms), eager=True) * step_ms)


def _from_timestamps(table: Table, rows: pl.DataFrame) -> Fields:
    stated, asked = table.clock.unit, table.choices.unit
    # Where a row is missing or a second run begins, the step is no frame.
    rows = rows.with_columns(ms=table.clock.steps(rows["ms"]), count=pl.col("count").diff())[1:]
    rows = table.keep(rows, (rows["ms"] >= 0) & (rows["count"].fill_null(1) == 1))
    if ((steps := rows["ms"]) == 0).sum() >= len(steps) / 20:
        raise LogError(COARSE)
    # The size of a time since 1970 shows its unit. Otherwise only one gives a game's frame rate,
    # but in a table of other readings any but the slowest might turn samples into fast frames.
    is_alone = all(re.fullmatch(f"{COUNTER}|{clock.NAME}|", name) for name in table.header.names)
    units = [u for u, ms in MS_PER_UNIT.items() if 1.4e12 < median(rows["clock"]) * ms < 3e12]
    fitting = [u for u, ms in MS_PER_UNIT.items() if 2.5 < median(steps) * ms < LONGEST_STEP_MS]
    if not (stated or units or asked) and fitting and (is_alone or fitting == ["s"]):
        table.warnings.append(f"its timestamps name no unit; they fit {(stated := fitting[0])}")
    stated = stated or next(iter(units), None)
    if (step_ms := median(steps) * MS_PER_UNIT.get(stated or asked or "", 0)) > LONGEST_STEP_MS:
        raise LogError(f"its rows are {step_ms / 1000:g} s apart, {SAMPLES}")
    # A float holds the time since 1970 to a quarter of a microsecond only.
    return _from_steps(table, table.in_ms(steps, stated).round(3), rows["count"])


def _from_steps(table: Table, ms: pl.Series, counted: pl.Series) -> Fields:
    if ms.n_unique() > 1 and ((ms + 0.05) % WINDOWS_TICK_MS < 0.1).all():
        raise LogError(COARSE)
    # A frame counter that goes on shows that it is the same run.
    is_break = (ms > BREAK_MS) & (counted.is_null() | ("index" in table.header.names))
    is_break[-1] = False  # No run is one timestamp long.
    kept, gaps = ms.filter(~is_break), is_break.shift(fill_value=False).filter(~is_break)
    cause = "a freeze or a second run, which these figures leave out"
    return table.fields(kept, clock.doubt_at(gaps, kept, cause))


def _from_rates(table: Table, rows: pl.DataFrame, steps: pl.Series) -> Fields:
    """An fps is often an average, as pygame's `get_fps()` is, and that hides every hitch."""
    ms = rows["ms"]
    # An average changes far less from one row to the next than over ten.
    is_smooth = 2 * ms.diff().abs().sum() < ms.diff(10).abs().sum()
    if (steps > 0).any() and not (steps == 0).any():
        hidden = stands_out(steps, ms) & stands_out(steps, ms.shift())
        if is_smooth or hidden.any():
            return _from_steps(table, steps.filter(steps > 0), rows["count"].filter(steps > 0))
        return table.fields(ms)
    is_whole = all(map(str.isdigit, table.header.column(table.layout.frame_time[0])))
    if is_smooth or (is_whole and not table.clock.name):
        raise LogError(f"its fps look like {AVERAGES}")
    doubt = Doubt(f"it has no fine clock, so its fps may be {AVERAGES}", ("mean_fps",))
    return table.fields(ms, doubt)


def _rises_far(values: list[float]) -> bool:
    """As timestamps do. Sorted frame times rise too, but not far."""
    if len({*values}) <= max(2, len(values) / 2):
        return False
    return values[len(values) // 2] > 5 * values[len(values) // 20] or values[0] > 1e9


def _unnamed_clock(header: Line, besides: str, counters: list[str]) -> clock.Clock:
    """A column that rises steadily, unless it is a count, or a score beside a frame counter."""
    for name in (each for each in header.names if each not in ("", besides)):
        values = header.values(name)
        steps = [b - a for a, b in pairwise(values)]
        if len(steps) >= 10 and sum(step > 0 for step in steps) >= 0.9 * len(steps):
            is_count = 2 * steps.count(1) > len(steps) or counters not in ([], ["index"])
            if values[0] > 1e9 or not (is_count and all(map(float.is_integer, values))):
                return clock.Clock(name, header.unit(name))
    return clock.Clock()


def _without_sum(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Up to a last row that adds up all above it, in its clock and counter too if it has them."""
    cells = pl.col("ms", "clock", "count")
    # A spreadsheet rounds its sums. Among fewer than 20 frames, a real one may equal the rest.
    is_sum = pl.all_horizontal(((cells.cum_sum() / cells - 2).abs() < 0.005).fill_null(True))
    is_last = pl.int_range(pl.len()) >= max(len(rows) - 8, 20)
    found = is_sum & is_last & pl.col("ms").is_not_null()
    return table.keep(rows, rows.select(found.cum_sum() == 0).to_series())


def _candidates(line: Line, asked: str | None) -> list[str]:
    if asked is not None and not all(map(_is_value, line.cells)):
        return [cell for cell in line.cells if simplified(cell) == simplified(asked)]
    rates = [cell for cell in line.cells if re.fullmatch(FPS, simplified(cell))]
    found = [cell for cell in line.cells if _is_frame_time(cell)]
    found = [cell for cell in found if simplified(cell) != "seconds"] or rates[:1] or found
    if found or any(map(_is_value, line.cells)) or not (name := clock.find(line).name):
        return found
    return [line.cell(name)]


def _is_frame_time(cell: str) -> bool:
    """Beside a unit, "frame" is enough, or nothing at all."""
    rest = [word for word in words(cell) if not unit_of(word) and "\ufffd" not in word]
    pattern = f"{FRAME_TIME}|frame|" if any(map(unit_of, words(cell))) else FRAME_TIME
    return bool(re.fullmatch(pattern, "".join(word for word in rest if word not in ("in", "per"))))


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or re.fullmatch(rf"[-\d/.T ]*{TIME_OF_DAY}\s?\w*", cell))
