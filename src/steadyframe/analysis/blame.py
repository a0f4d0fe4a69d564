"""Compares each slow frame with the ordinary frames around it, and names the difference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from steadyframe.analysis.calltree import CallTree, Path, function_of, line_of, locate
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.usual import UsualCode, UsualFrame
from steadyframe.capture.model import Activity, LoopCapture, Site, Stack, ZoneTime
from steadyframe.core.stats import NEIGHBOURS, typical_around

CauseKind = Literal[
    "code",
    "await",
    "thread",
    "gc",
    "present",
    "events",
    "restart",
    "woke-late",
    "stopped",
    "recorder",
    "unknown",
]
KINDS = {
    "gc": "garbage collection",
    "present": "presenting",
    "events": "handling window events",
    "thread": "waiting for another thread to let go of the GIL",
    "restart": "waiting for a timer that was restarted",
    "woke-late": "a late wake-up (another thread, or the system, had the processor)",
    "stopped": "time when the process was not running",
    "recorder": "steadyframe's own recording",
}

# A cause is named only if it explains this much of the time that a frame ran over.
CONVINCING_SHARE = 0.4
# The blame moves from a function to one that it calls if that holds this much of its excess,
# and this much of the whole.
DOMINANT_SHARE, LEAST_OF_WHOLE = 0.6, 0.5
# Batches on each side that count as "around" a frame.
NEARBY_STRETCHES = 2


class Cause(NamedTuple):
    kind: CauseKind
    ms: float = 0.0
    """The time it took beyond what it takes in an ordinary frame."""
    site: Site | None = None
    """The game's own function and line, or a library's if none of the game's was running. For
    "thread" and "woke-late" it is the other thread's."""
    call: str | None = None
    """What that line was calling."""
    stack: Stack = ()
    """The most sampled stack through `site`, outermost first."""

    @property
    def is_the_machines(self) -> bool:
        return self.kind in ("stopped", "recorder") or (self.kind == "woke-late" and not self.site)


class SlowFrame(NamedTuple):
    frame_index: int
    row: int
    """Of the capture's loop."""
    at: int
    """The position in the log."""
    ms: float
    typical_ms: float
    cause: Cause
    zones: list[ZoneTime]


class CauseGroup(NamedTuple):
    cause: Cause
    """That of the group's slowest frame."""
    frames: list[SlowFrame]

    @property
    def ms(self) -> float:
        """How long these frames took in all."""
        return sum(frame.ms for frame in self.frames)


def slow_frames(log: FrameLog) -> list[SlowFrame]:
    """Every hitch of a capture with its cause, slowest first. Other logs have no causes."""
    if (loop := log.loop) is None:
        return []
    if "slow_frames" not in vars(log):
        vars(log)["slow_frames"] = sorted(_blamed(log, loop), key=lambda frame: -frame.ms)
    return list(vars(log)["slow_frames"])


def _blamed(log: FrameLog, loop: LoopCapture) -> Iterator[SlowFrame]:
    rows = {at: log.rows[at] for at in log.hitches}
    zones = loop.zones_in(rows.values())

    @lru_cache(maxsize=1)
    def usual_near(stretch: int) -> UsualFrame:
        first, last = max(0, stretch - NEARBY_STRETCHES), stretch + NEARBY_STRETCHES
        return UsualFrame(loop.stacks, loop.stretches[first : last + 1])

    for at, row in rows.items():
        typical = max(_typical_busy_ms(loop, row), loop.period_ms[row])
        cause = _cause(loop, row, typical, usual_near(loop.stretch_of(row)))
        ms = loop.interval_ms[row]
        yield SlowFrame(loop.first_index + row, row, at, ms, typical, cause, zones[row])


def group_causes(frames: Iterable[SlowFrame]) -> list[CauseGroup]:
    """Slow frames with the same kind of cause in the same function, costliest group first."""
    grouped = defaultdict(list)
    for frame in frames:
        site = None if frame.cause.kind in ("gc", "present", "events") else frame.cause.site
        grouped[frame.cause.kind, site and function_of(site)].append(frame)
    groups = [CauseGroup(max(same, key=lambda f: f.ms).cause, same) for same in grouped.values()]
    return sorted(groups, key=lambda group: -group.ms)


def tree_of_frame(loop: LoopCapture, row: int) -> CallTree:
    """Empty unless the frame looked slow while it was recorded."""
    return CallTree.of(loop.stacks, [loop.samples.get(row, [])])


def _typical_busy_ms(loop: LoopCapture, row: int) -> float:
    first = max(0, row - NEIGHBOURS)
    rows = range(first, min(loop.frames, row + NEIGHBOURS + 1))
    return typical_around([loop.interval_ms[at] - loop.idle_ms[at] for at in rows], row - first)


def _cause(loop: LoopCapture, row: int, typical_ms: float, usual: UsualFrame) -> Cause:
    busy_ms, work_ms = loop.interval_ms[row] - loop.idle_ms[row], loop.work_ms[row]
    slow = tree_of_frame(loop, row)
    # A sleep that ordinary frames do not make is the game's doing; a usual one merely ran long.
    usual_sleeps = set(usual.sleeps)
    code = slow.doing("code", "between")
    code += slow.doing("sleep").where(lambda path: path.blamable not in usual_sleeps)
    collections = loop.collections.get(row, [])
    present = _blame_call("present", slow, usual, "present")
    held = _blame_call("woke-late", slow, usual, "held")
    candidates = [
        Cause("gc", sum(each.us for each in collections) / 1000),
        present,
        _blame_call("events", slow, usual, "events"),
        _blame_call("thread", slow, usual, "thread"),
        _blame_call("await", slow.where(lambda path: path.blamable), usual, "await"),
        _blame_code(code, usual.code),
        Cause("recorder", loop.own_ms[row]),
    ]
    # Time after the work that nothing is known to have used was lost in the wake-up.
    seen_waiting = max(
        code.doing("between", "sleep").ms,
        code.ms - work_ms,  # Another timer's or loop's frame.
    )
    seen_waiting += sum(each.us for each in collections if each.start_us >= 1000 * work_ms) / 1000
    overslept = busy_ms - max(work_ms, typical_ms) - seen_waiting
    restart = next((fact for fact in loop.facts.get(row, ()) if fact.kind == "restart"), None)
    if max(present.ms, loop.own_ms[row]) >= overslept / 2:
        pass  # Under vsync, presenting is part of the wait. So is the recorder's work.
    elif restart is not None and overslept <= loop.period_ms[row] * len(loop.facts[row]) + 2:
        stack, blamable, _ = locate(loop.stacks, restart.stack)
        candidates.append(Cause("restart", overslept, next(reversed(blamable), None), None, stack))
    else:
        late = held if held.ms >= overslept / 2 else Cause("woke-late")
        candidates.append(late._replace(ms=overslept))
    best = max(candidates, key=lambda cause: cause.ms)
    # A busy machine draws out a hitch that the game has anyway, and must not hide it.
    excess, stopped = busy_ms - typical_ms, slow.doing("stopped").ms
    if stopped > best.ms and (best.ms < typical_ms or best.kind == "woke-late"):
        best = Cause("stopped", stopped)
    elif best.kind != "woke-late":
        excess -= stopped
    if best.ms < CONVINCING_SHARE * excess:
        return Cause("unknown")
    return best._replace(ms=min(best.ms, busy_ms))


def _blame_call(kind: CauseKind, slow: CallTree, usual: UsualFrame, activity: Activity) -> Cause:
    if not (slow := slow.doing(activity)).paths:
        return Cause(kind)
    path, ms = slow.heaviest(), slow.ms - usual.ms_doing(activity)
    return Cause(kind, ms, next(reversed(path.blamable), None), path.call, path.stack)


def blame_code(slow: CallTree, usual: CallTree) -> Cause:
    """The function and line that account for how much more time `slow` took than `usual`."""
    return _blame_code(slow, UsualCode.of(usual))


def _blame_code(slow: CallTree, usual: UsualCode) -> Cause:
    node, caller, excess, whole = slow.own_root, None, 0.0, 0.0
    while node.children:
        # By caller and callee, so that one helper called from two places is two things.
        extra = {
            callee: child.ms - usual.ms_in((caller, callee))
            for callee, child in node.children.items()
        }
        callee = max(extra, key=extra.__getitem__)
        # A helper that ordinary frames use too, but from elsewhere, says less than its caller.
        is_helper = not usual.ms_in((caller, callee)) and usual.ms_in(callee)
        whole = max(whole, extra[callee])
        is_minor = extra[callee] < max(DOMINANT_SHARE * excess, LEAST_OF_WHOLE * whole)
        if caller is not None and (is_minor or is_helper):
            break
        node, caller, excess = node.children[callee], callee, extra[callee]
    if caller is None:
        return Cause("code")

    lines: defaultdict[Site, list[Path]] = defaultdict(list)
    for path in node.paths:
        lines[path.blamable[node.depth]].append(path)

    def extra_on_line(site: Site) -> float:
        return sum(path.ms for path in lines[site]) - usual.ms_in(site)

    on_line = CallTree(lines[max(lines, key=extra_on_line)])
    site, call, _ = on_line.lines(node.depth)[0]
    stack = on_line.where(lambda path: line_of(path, node.depth)[1] == call).heaviest().stack
    return Cause("code", excess, site, call, stack)
