"""The parts of a run that belong to no frame, and what else a capture could not see, in words."""

from collections import defaultdict
from collections.abc import Iterator

from steadyframe.analysis.calltree import CallTree, located
from steadyframe.analysis.findings.hot_spots import HotSpot, hot_spots
from steadyframe.analysis.log import FrameLog
from steadyframe.capture.model import Capture, Pause
from steadyframe.core.text import plural
from steadyframe.render.causes import place, where

MOST_LINES = 5
KINDS = {"menu": "taken for a menu or a wait for the player", "between loops": "between two loops"}


def main_cause(capture: Capture, pause: Pause) -> HotSpot | None:
    return next(iter(hot_spots(CallTree.of(capture.stacks, [pause.samples]))), None)


def start_up(capture: Capture) -> str | None:
    pause = next((each for each in capture.pauses if each.kind == "start-up"), None)
    if pause is None:
        return None
    text, spot = f"Start-up took {pause.us / 1e6:.2f} s", main_cause(capture, pause)
    if spot is None:
        return text
    return f"{text}, {min(spot.ms, pause.us / 1000) / 1000:.2f} s of it in {_place(spot)}"


def not_counted(log: FrameLog) -> Iterator[str]:
    """Nothing is left out of the frames in silence."""
    if (capture := log.capture) is None:
        return
    groups: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for pause in capture.pauses:
        if pause.kind in KINDS:
            spot = main_cause(capture, pause)
            at = "" if spot is None else f" in {where(spot.site._replace(line=None))}"
            groups[KINDS[pause.kind], at].append(pause.us / 1e6)
    longest = sorted(groups.items(), key=lambda group: -sum(group[1]))
    for (kind, at), seconds in longest[:MOST_LINES]:
        times = f" over {len(seconds)} pauses" * (len(seconds) > 1)
        yield f"Not counted as frames: {sum(seconds):.1f} s{times}{at}, {kind}"
    if rest := [seconds for _, each in longest[MOST_LINES:] for seconds in each]:
        yield f"Not counted as frames: {sum(rest):.1f} s in {plural(len(rest), 'other pause')}"
    for fault in capture.faults[:MOST_LINES]:
        stack = capture.stacks[fault.stack]
        if log.ending is None or log.ending.stack != stack:
            at = "".join(f" in {where(site)}" for site in located(stack).blamable[-1:])
            yield f"A timer or thread beside the game failed: {fault.error}{at}"
    yield from capture.notes[:MOST_LINES]


def _place(spot: HotSpot) -> str:
    return place(spot.site, spot.call, spot.stack)
