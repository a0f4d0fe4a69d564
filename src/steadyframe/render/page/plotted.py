"""Which loops the page draws, and what it calls them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.loops import workload_ms
from steadyframe.analysis.scenes import pair_loops

MOST_LOOPS, OTHERS_NAMED = 6, 3


class Plotted(NamedTuple):
    log: FrameLog
    name: str


def plotted(logs: Sequence[FrameLog]) -> list[Plotted]:
    """One file's loops, busiest first. Of several files, the loop that `compare` leads with."""
    if len(logs) == 1 and logs[0].turns:
        turns = sorted(logs[0].every_turn, key=workload_ms, reverse=True)[:MOST_LOOPS]
        return [Plotted(turn, turn.loop.name) for turn in turns if turn.loop]
    chosen, _ = pair_loops(logs, []).sides[0]
    return list(map(Plotted, chosen, short_names([log.path for log in logs])))


def not_plotted(log: FrameLog, drawn: Sequence[Plotted]) -> list[str]:
    """The file's other loops or processes, in words."""
    others = log.others
    if log.loop is not None:
        others = (f"{log.loop.description} (--loop {log.loop.id})", *others)
    own = [each.log.loop for each in drawn if each.log.capture is log.capture]
    options = tuple(f"(--loop {loop.id})" for loop in own if loop)
    return [other for other in others if not other.endswith(options)][:OTHERS_NAMED]


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with as few of its folders as tell it from the others."""
    wholes = [path.resolve().parts for path in paths]

    def shortest(parts: tuple[str, ...]) -> str:
        tails = (parts[-length:] for length in range(1, len(parts) + 1))
        others = [other for other in wholes if other != parts]
        return "/".join(next(t for t in tails if all(o[-len(t) :] != t for o in others)))

    return [shortest(parts) for parts in wholes]
