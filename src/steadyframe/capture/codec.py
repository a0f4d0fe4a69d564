"""The keys of a capture's lines, in both directions. docs/capture-format.md describes them.

Decoding checks every value, and raises ValueError, TypeError, LookupError or OverflowError.
"""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from operator import add, lt
from typing import Any, NamedTuple, TypeVar

from steadyframe.capture.model import (
    DEEPEST_STACK,
    SOURCES,
    Capture,
    CaptureError,
    Collection,
    Ending,
    EndingKind,
    Fact,
    FactKind,
    Fault,
    LoopCapture,
    Pause,
    PauseKind,
    Sample,
    SampleColumns,
    Site,
    Source,
    Stacks,
    Stretch,
    ZoneColumns,
)

FORMAT = "steadyframe-capture"
VERSION = 2
TIMES = ("interval", "work", "late", "period", "idle", "vsync", "cpu", "own")
COUNTS = ("ticks", "presents")
MOST_FRAMES_A_BATCH = 4096
# Thirty years, in microseconds.
LARGEST = 10**15

Line = dict[str, Any]
Value = TypeVar("Value")
# A zone's path, when it was first entered, its total time and how often it was entered.
ZoneTotal = tuple[tuple[str, ...], int, int, int]


class Row(NamedTuple):
    """One frame as it is written, in microseconds."""

    start: int
    interval: int
    work: int
    late: int
    period: float
    idle: int
    vsync: int
    cpu: int
    own: int
    ticks: int
    presents: int
    collections: list[Collection]
    zones: list[ZoneTotal]
    facts: list[Fact]
    samples: list[Sample]


def header(program: str, folder: str | None) -> Line:
    about = {"python": ".".join(map(str, sys.version_info[:3])), "platform": sys.platform}
    return {"format": FORMAT, "version": VERSION, "program": program, "folder": folder, **about}


def batch(
    loop: tuple[int, Source, str],
    first: int,
    rows: Sequence[Row],
    slow: dict[int, list[Sample]],
    ordinary: list[Sample],
    measured: tuple[bool, bool],
) -> Line:
    """`measured` says whether all the work was seen, and whether its CPU time was."""
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    zones: defaultdict[tuple[str, ...], list[tuple[int, int, int, int]]] = defaultdict(list)
    for at, row in enumerate(rows):
        for path, first_visit, total, calls in row.zones:
            zones[path].append((at, first_visit, total, calls))
    gaps = [max(0, after.start - row.start - row.interval) for row, after in pairwise(rows)]
    return {
        **dict(zip(("loop", "source", "name"), loop, strict=True)),
        **dict(zip(("work_measured", "cpu_measured"), measured, strict=True)),
        "first": first,
        "start": rows[0].start,
        **{name: columns[name] for name in TIMES + COUNTS},
        "excused": [*gaps, 0],
        "gc": [[at, row.collections] for at, row in enumerate(rows) if row.collections],
        "facts": [[at, row.facts] for at, row in enumerate(rows) if row.facts],
        "zones": [[path, *zip(*visits, strict=True)] for path, visits in zones.items()],
        "slow": sorted(slow.items()),
        "ordinary": ordinary,
    }


def aside(pauses: Sequence[Pause], faults: Sequence[Fault], notes: Sequence[str]) -> Line:
    # With an empty `interval`, a script that adds up frames need not tell lines apart.
    return {"interval": [], "pauses": pauses, "faults": faults, "notes": notes}


def end(ending: Ending) -> Line:
    return {"end": True, "ending": ending._asdict()}


class Encoder:
    """Adds to each line of one file the sites, stacks and checksums that the file lacks."""

    def __init__(self) -> None:
        self._sites, self._stacks, self._checksums = 0, 1, 0

    def completed(self, line: Line, stacks: Stacks, checksums: dict[str, int]) -> Line:
        links = stacks.links[self._stacks :]  # First: another thread may be adding to both.
        sites, files = stacks.sites[self._sites :], list(checksums.items())[self._checksums :]
        line = {**line, "first_site": self._sites, "sites": sites, "checksums": files}
        line |= {"first_stack": self._stacks, "stacks": links}
        self._sites += len(sites)
        self._stacks += len(links)
        self._checksums += len(files)
        return line


def decode(lines: Iterable[Any]) -> Capture:
    lines = iter(lines)
    first = next(lines, None)
    if first is None:
        raise CaptureError("the capture was cut off before its first frame")
    if _number(first["version"]) > VERSION:
        raise CaptureError(
            f"the capture has format version {first['version']}, newer than this steadyframe "
            f"reads ({VERSION}); upgrade steadyframe"
        )
    capture = Capture(_text(first["program"]), first["version"])
    capture.folder = None if first.get("folder") is None else _text(first["folder"])
    decoder = _Decoder(capture)
    for line in lines:
        decoder.add(_a(dict, line))
    return capture


def decode_site(site: Sequence[Any]) -> Site:
    function, file, line, own = site
    file, line = None if file is None else _text(file), None if line is None else _number(line)
    return Site(_text(function), file, line, _a(bool, own))


class _Decoder:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._stacks = capture.stacks
        self._loops: dict[int, LoopCapture] = {}

    def add(self, line: Line) -> None:
        capture = self._capture
        _require(not capture.complete)
        if "end" in line:
            capture.complete = True
            capture.ending = None if capture.version == 1 else _ending(**line["ending"])
            return
        _splice(self._stacks.sites, line["first_site"], list(map(decode_site, line["sites"])))
        if capture.version == 1:
            line = self._from_version_1(line)
        else:
            self._add_stacks(line["first_stack"], line["stacks"])
            capture.checksums |= {_text(name): _number(crc) for name, crc in line["checksums"]}
        if "loop" in line:
            self._add_batch(line)
            return
        capture.notes += map(_text, _a(list, line["notes"]))
        for kind, start, us, samples in line["pauses"]:
            kind, samples = _one_of(PauseKind, kind), self._samples(samples)
            capture.pauses.append(Pause(kind, _number(start), _number(us), samples))
        for loop, error, stack in line["faults"]:
            capture.faults.append(Fault(_number(loop), _text(error), self._stack(stack)))

    def _from_version_1(self, line: Line) -> Line:
        """It spelt stacks out, and had no CPU times, counts or facts."""

        def numbered(samples: list[Any]) -> list[Any]:
            return [[us, 0, activity, number(sites)] for us, activity, sites in samples]

        def number(sites: list[int]) -> int:
            _require(len(sites) <= DEEPEST_STACK)
            return self._stacks.number(_index(site, self._stacks.sites) for site in sites)

        return {
            **dict.fromkeys(TIMES + COUNTS, [0] * len(line["interval"])),
            **line,
            "cpu_measured": False,
            "facts": [],
            "slow": [[row, numbered(samples)] for row, samples in line["slow"]],
            "ordinary": numbered(line["ordinary"]),
        }

    def _add_stacks(self, first: int, links: list[Any]) -> None:
        callers, sites = zip(*links, strict=True) if links else ((), ())
        _require(all(map(lt, array("Q", callers), range(first, first + len(links)))))
        _require(max(array("Q", sites), default=-1) < len(self._stacks.sites))
        _require(first > 0)
        _splice(self._stacks.links, first, list(map(tuple, links)))

    def _add_batch(self, line: Line) -> None:
        if _number(line["loop"]) not in self._loops:
            _require(line["source"] in SOURCES)
            about = line["loop"], line["source"], _text(line["name"]), _number(line["first"])
            self._loops[line["loop"]] = LoopCapture(*about, self._stacks)
            self._capture.loops.append(self._loops[line["loop"]])
        loop = self._loops[line["loop"]]
        first, count = _number(line["first"]) - loop.first_index, len(line["interval"])
        # Ctrl-C just after a write makes the recorder write those frames again.
        repeated = loop.frames - first
        _require(first >= 0 and 0 <= repeated <= count <= MOST_FRAMES_A_BATCH and count > 0)
        for name in (*TIMES, *COUNTS, "excused"):
            _column(line[name], count)
        steps = map(add, line["interval"], line["excused"])
        starts = list(accumulate(steps, initial=_number(line["start"], -LARGEST)))
        loop.start_ms.fromlist(_in_ms(starts[repeated:-1]))
        for name in TIMES:
            getattr(loop, f"{name}_ms").fromlist(_in_ms(line[name][repeated:]))
        for name in COUNTS:
            getattr(loop, name).fromlist(line[name][repeated:])
        loop.work_measured &= _a(bool, line["work_measured"])
        loop.cpu_measured &= _a(bool, line["cpu_measured"])

        rows = range(first, first + count)
        for at, found in line["gc"]:
            loop.collections[rows[_number(at)]] = [Collection(*map(_number, c)) for c in found]
        for at, facts in line["facts"]:
            loop.facts[rows[_number(at)]] = [
                Fact(_one_of(FactKind, kind), self._stack(stack), _number(value), _text(name))
                for kind, stack, value, name in facts
            ]
        for at, samples in line["slow"]:
            loop.samples[rows[_number(at)]] = self._samples(samples)
        for path, *columns in line["zones"]:
            _add_zone(loop, tuple(map(_text, _a(list, path))), rows, repeated, *columns)
        if repeated:
            loop.stretches.pop()
        frames = max(0, count - len(line["slow"]))
        loop.stretches.append(Stretch(first, loop.frames, frames, self._columns(line["ordinary"])))

    def _stack(self, number: Any) -> int:
        return _index(number, self._stacks.links)

    def _samples(self, encoded: list[Any]) -> list[Sample]:
        return list(map(Sample._make, self._columns(encoded)))

    def _columns(self, encoded: list[Any]) -> SampleColumns:
        samples = SampleColumns(_a(list, encoded))
        _require(sum(samples.us) + sum(samples.off_us) <= LARGEST)
        self._stack(max(samples.stacks, default=0))
        return samples


def _add_zone(
    loop: LoopCapture, path: tuple[str, ...], rows: range, repeated: int, *columns: list[int]
) -> None:
    """Its arrays refuse all but whole numbers from 0 up."""
    if path not in loop.zones:
        _require(len(path) == 1 or path[:-1] in loop.zones)
        loop.zones[path] = ZoneColumns()
    zone, (at, starts, totals, calls) = loop.zones[path], columns
    _require(len(at) == len(starts) == len(totals) == len(calls) and at == sorted(at))
    _require(at[0] >= 0 and at[-1] < len(rows))
    skip, first = bisect_left(at, repeated), rows.start
    zone.rows.fromlist([first + row for row in at[skip:]])
    zone.start_us.fromlist(starts[skip:])
    zone.us.fromlist(totals[skip:])
    zone.calls.fromlist(calls[skip:])


def _ending(kind: Any, stack: Any, detail: Any, status: Any, forced: Any) -> Ending:
    return Ending(
        _one_of(EndingKind, kind),
        tuple(map(decode_site, stack)),
        _text(detail),
        None if status is None else _number(status, -LARGEST),
        _a(bool, forced),
    )


def _in_ms(microseconds: list[Any]) -> list[float]:
    return [us / 1000 for us in microseconds] if any(microseconds) else microseconds


def _splice(table: list[Any], first: Any, entries: list[Any]) -> None:
    _require(_number(first) <= len(table))
    table[first : first + len(entries)] = entries


def _column(values: Any, length: int) -> None:
    # The sum of numbers that include a NaN fails every comparison.
    _require(len(_a(list, values)) == length and min(values) >= 0 and sum(values) <= LARGEST)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("a value is out of place")


def _a(kind: type[Value], value: Any) -> Value:
    _require(type(value) is kind)
    return value  # type: ignore[no-any-return]


def _text(value: Any) -> str:
    return _a(str, value)


def _number(value: Any, least: int = 0) -> int:
    _require(least <= _a(int, value) <= LARGEST)
    return value  # type: ignore[no-any-return]


def _index(value: Any, table: Sequence[Any]) -> int:
    _require(_number(value) < len(table))
    return value  # type: ignore[no-any-return]


def _one_of(kinds: Any, value: Any) -> Any:
    _require(value in kinds.__args__)
    return value
