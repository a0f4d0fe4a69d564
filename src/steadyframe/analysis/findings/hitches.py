"""Findings for the causes of hitches. Those of the machine are none."""

from statistics import median

from steadyframe.analysis.blame import (
    CauseGroup,
    SlowFrame,
    group_causes,
    slow_frames,
    tree_of_frame,
)
from steadyframe.analysis.calltree import CallTree
from steadyframe.analysis.findings import evidence
from steadyframe.analysis.findings.finding import Finding, Kind
from steadyframe.analysis.findings.hot_spots import HotSpot, costliest_call
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.ordinary import mean_frame
from steadyframe.capture.model import LoopCapture
from steadyframe.core.stats import typical_around

KINDS: dict[str, Kind] = {
    "code": "spike",
    "events": "spike",
    "await": "blocked",
    "thread": "thread",
    "woke-late": "thread",
    "gc": "gc",
    "present": "display",
    "restart": "limiter",
}
# A loop's first frames fill caches and open the window, before anyone is playing.
WARM_UP_FRAMES = 2
# What a player notices: one hitch this long, or this many of any length.
NOTICED_MS, REPEATED = 30.0, 3
# The window system has hitches of its own, so it takes more of these.
WINDOW_MS, WINDOW_SHARE = 250.0, 0.05
# A busy machine can make a frame's usual work take this much longer.
STRETCH = 1.5
WAITING_SHARE = 0.7
# Frames on each side of a hitch that show what is usual there.
AROUND = 60


def find(log: FrameLog) -> list[Finding]:
    if (loop := log.loop) is None:
        return []
    frames = [frame for frame in slow_frames(log) if _is_the_games(frame, loop)]
    return [_finding(log, loop, group) for group in group_causes(frames) if _matters(group, loop)]


def _is_the_games(frame: SlowFrame, loop: LoopCapture) -> bool:
    cause = frame.cause
    if cause.kind not in KINDS or cause.is_the_machines:
        return False
    usual_ms = typical_around(loop.work_ms, frame.row)
    return cause.kind != "code" or cause.ms >= min(STRETCH * usual_ms, usual_ms + NOTICED_MS)


def _matters(group: CauseGroup, loop: LoopCapture) -> bool:
    costs = [frame.cause.ms for frame in group.frames if frame.frame_index >= WARM_UP_FRAMES]
    if not costs:
        return False
    if group.cause.kind in ("present", "events"):
        is_often = len(costs) >= REPEATED and sum(costs) >= WINDOW_SHARE * loop.duration_ms
        return is_often or max(costs) >= WINDOW_MS
    return max(costs) >= NOTICED_MS or len(costs) >= REPEATED


def _finding(log: FrameLog, loop: LoopCapture, group: CauseGroup) -> Finding:
    cause, rows = group.cause, sorted(frame.row for frame in group.frames)
    costs = [frame.cause.ms for frame in group.frames]
    finding = Finding(
        KINDS[cause.kind],
        log,
        ms=median(costs),
        gain_ms=sum(costs),
        site=cause.site,
        call=cause.call,
        stack=cause.stack,
        hitches=len(costs),
        frame_ms=max(frame.ms for frame in group.frames),
        limiter="restart" if cause.kind == "restart" else None,
        is_await=cause.kind == "await",
    )
    if cause.kind == "gc":
        return evidence.about_collections(finding, rows)
    if cause.kind == "code":
        finding = finding._replace(beneath=_beneath(finding, loop, group))
    is_call = cause.kind == "code" and bool(cause.stack) and not cause.stack[-1].own
    if not (is_call and loop.cpu_measured) or evidence.is_sleep(cause.stack[-1].function):
        return finding
    # It waited if the processor was not used for it, though nothing else was in its way.
    computed = sum(loop.cpu_ms[row] - typical_around(loop.cpu_ms, row) for row in rows)
    lost = sum(tree_of_frame(loop, row).doing("thread", "stopped").ms for row in rows)
    off_ms = sum(loop.work_ms[row] - loop.cpu_ms[row] for row in rows) - lost
    waited = off_ms > WAITING_SHARE * sum(costs) and computed < (1 - WAITING_SHARE) * sum(costs)
    return finding._replace(kind="blocked") if waited else finding


def _beneath(finding: Finding, loop: LoopCapture, group: CauseGroup) -> HotSpot | None:
    """Loading a level goes through many functions, which may all end in one library call."""
    if (site := finding.site) is None:
        return None

    def inside(tree: CallTree) -> CallTree:
        return tree.doing("code").where(lambda path: site[:2] in (s[:2] for s in path.blamable))

    worst, log = max(group.frames, key=lambda frame: frame.cause.ms), finding.log
    spot = costliest_call(inside(tree_of_frame(loop, worst.row)))
    if spot is None or spot.site == site or spot.ms <= worst.cause.ms / 2:
        return None
    around = range(max(0, worst.at - AROUND), min(len(log), worst.at + AROUND))
    usual = inside(mean_frame(log, [at for at in around if at != worst.at]).tree)
    usual_ms = usual.where(lambda path: path.call == spot.call).ms
    return spot if spot.ms - usual_ms > worst.cause.ms / 2 else None
