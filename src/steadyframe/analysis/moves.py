"""Where a frame's time went on each side of a comparison, and what follows from the difference."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from steadyframe.analysis.blame import KINDS
from steadyframe.analysis.calltree import Function, function_of
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.ordinary import OrdinaryFrame, ordinary_frame

Kind = Literal["zone", "function", "activity"]

# Zones and functions that moved by this share of a frame are listed.
SMALLEST_MOVE, MOVES_LISTED = 0.01, 8


class Move(NamedTuple):
    """A zone or function, in milliseconds a frame."""

    kind: Kind
    name: str
    before_ms: float
    after_ms: float


def parts_of_a_frame(before: Sequence[FrameLog], after: Sequence[FrameLog]) -> list[Move]:
    """Every part that either side was seen in, hitches included. Empty unless all are captures."""
    if any(log.loop is None for log in (*before, *after)):
        return []
    sides = [
        [ordinary_frame(log, with_hitches=True) for log in logs if log.loop]
        for logs in (before, after)
    ]
    names = _names([frame for frames in sides for frame in frames])
    times: defaultdict[tuple[Kind, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    telling: set[tuple[Kind, str]] = set()
    for side, frames in enumerate(sides):
        for frame in frames:
            parts: dict[tuple[Kind, str], float] = {
                ("zone", "/".join(path)): ms for path, ms in frame.zones.items()
            }
            elsewhere = {**frame.activities, "gc": frame.gc_ms}
            parts |= {("activity", KINDS[k]): ms for k, ms in elsewhere.items() if k in KINDS}
            telling |= parts.keys()
            for function in frame.functions:
                parts["function", names[function_of(function.site)]] = function.total_ms
            telling |= {("function", names[function_of(f.site)]) for f in frame.telling_functions}
            for key, ms in parts.items():
                times[key][side] += ms / len(frames)
    # What holds a whole side's time says nothing, unless the other side does without it.
    if all(any(each[side] for each in times.values()) for side in (0, 1)):
        telling |= {key for key, each in times.items() if not all(each)}
    return [Move(*key, *times[key]) for key in sorted(telling)]


def stopped_ms(parts: Sequence[Move]) -> tuple[float, float]:
    """For how much of a frame the system was not running the game, before and after."""
    found = (part for part in parts if (part.kind, part.name) == ("activity", KINDS["stopped"]))
    return next(((part.before_ms, part.after_ms) for part in found), (0.0, 0.0))


def what_moved(parts: Sequence[Move], frame_ms: float) -> list[Move]:
    """The parts that moved by a noticeable share of `frame_ms`, the largest move first."""
    moves = [p for p in parts if abs(p.after_ms - p.before_ms) >= SMALLEST_MOVE * frame_ms]
    return sorted(moves, key=lambda move: -abs(move.after_ms - move.before_ms))[:MOVES_LISTED]


def _names(frames: Sequence[OrdinaryFrame]) -> dict[Function, str]:
    """The change may have moved a function, so its file counts only where namesakes ran together.

    That also lets game.py be compared with a copy called game2.py.
    """
    runs = [[function_of(each.site) for each in frame.functions] for frame in frames]
    counts = [Counter(name for name, _ in run) for run in runs]
    shared = {name for count in counts for name in count if count[name] > 1}
    last_file = {name: file for run in runs for name, file in run}
    return {
        (name, file): f"{name} ({file if name in shared else last_file[name]})"
        for run in runs
        for name, file in run
    }
