"""Whether two sides of a comparison played different scenes."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from steadyframe.analysis.log import FEWEST_FRAMES, FrameLog
from steadyframe.analysis.loops import workload_ms
from steadyframe.analysis.moves import Move

# A scene shows as a part that takes this share of one side's work and never ran on the other.
LARGE_SHARE = 0.3
# Less than this in a whole run is a few samples, which the other side may simply have missed.
FEWEST_MS = 100.0


class Scenes(NamedTuple):
    """The large parts that only one side ran, largest first."""

    only_before: list[Move]
    only_after: list[Move]


class Pairing(NamedTuple):
    """Which loops of the runs are held against each other."""

    sides: list[tuple[list[FrameLog], list[FrameLog]]]
    """Before and after, for each loop that every run has, busiest first. If they share none,
    each run's main loop."""
    unmatched: str | None
    """The busiest loop of all, if some run lacks it."""


def different_scenes(
    before: Sequence[FrameLog], after: Sequence[FrameLog], parts: Sequence[Move]
) -> Scenes | None:
    """Where the source changed, one side alone having such a part is a cost that came or went."""
    code = [part for part in parts if part.kind != "activity"]
    old = [p for p in code if not p.after_ms and p.before_ms >= _large_ms(before)]
    new = [p for p in code if not p.before_ms and p.after_ms >= _large_ms(after)]
    if not (old and new) and not ((old or new) and is_same_source([*before, *after])):
        return None
    return Scenes(sorted(old, key=lambda p: -p.before_ms), sorted(new, key=lambda p: -p.after_ms))


def pair_loops(before: Sequence[FrameLog], after: Sequence[FrameLog]) -> Pairing:
    """Like with like, however long each run sat in its menu."""
    main_loops = list(before), list(after)
    if any(log.loop is None for log in (*before, *after)):
        return Pairing([main_loops], None)
    runs = [_loops_by_name(log) for log in (*before, *after)]
    found: dict[tuple[str, int], list[FrameLog]] = {}
    for run in runs:
        for key, turn in run.items():
            found.setdefault(key, []).append(turn)
    ranked = sorted(found.values(), key=lambda turns: -sum(map(workload_ms, turns)))
    shared = [
        turns
        for turns in ranked
        if len(turns) == len(runs) and min(map(len, turns)) >= FEWEST_FRAMES
    ]
    sides = [(turns[: len(before)], turns[len(before) :]) for turns in shared]
    is_matched = bool(shared) and shared[0] is ranked[0]
    return Pairing(sides or [main_loops], None if is_matched else _name(ranked[0][0]))


def _loops_by_name(log: FrameLog) -> dict[tuple[str, int], FrameLog]:
    """Without the file and line, which the change may have moved. Namesakes, such as a menu and a
    level in one function, go by which has the heavier frames."""
    loops, seen = {}, Counter[str]()
    for turn in sorted(log.every_turn, key=lambda t: (len(t) < FEWEST_FRAMES, -_usual_work_ms(t))):
        function = _name(turn).partition(" (")[0]
        loops[function, seen[function]] = turn
        seen[function] += 1
    return loops


def _usual_work_ms(log: FrameLog) -> float:
    return median(log.work_ms or log.frametime_ms)


def _name(log: FrameLog) -> str:
    return log.loop.name if log.loop else ""


def is_same_source(logs: Sequence[FrameLog]) -> bool:
    sources = [log.capture and log.capture.checksums for log in logs]
    return all(source and source == sources[0] for source in sources)


def _large_ms(logs: Sequence[FrameLog]) -> float:
    work_ms = sum(log.stats().work_mean_ms or log.stats().mean_ms for log in logs) / len(logs)
    return max(LARGE_SHARE * work_ms, FEWEST_MS / sum(map(len, logs)))
