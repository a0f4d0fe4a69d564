"""Where the time of an ordinary frame goes. A game that is always slow has no spike to blame."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple, cast

from steadyframe.analysis.calltree import WORK, CallTree, Function, Line, function_of
from steadyframe.analysis.log import FrameLog
from steadyframe.capture.model import LoopCapture, Samples, Site, ZoneColumns

NEARLY_ALL = 0.9


class FunctionTime(NamedTuple):
    """Milliseconds are for one ordinary frame."""

    site: Site
    """At the function's busiest line."""
    total_ms: float
    """With everything that it calls."""
    self_ms: float
    """With the library calls that it makes, but without the game's other functions."""


@dataclass
class OrdinaryFrame:
    loop: LoopCapture
    rows: set[int]
    work_ms: float
    gc_ms: float
    off_ms: float
    """The part of the work for which the thread was waiting for something."""
    activities: dict[str, float]
    """Milliseconds of each activity of the work."""
    tree: CallTree
    """Of one frame, with what ran between frames."""

    @property
    def frames(self) -> int:
        return len(self.rows)

    @cached_property
    def own(self) -> CallTree:
        """What the game's thread itself did in the work."""
        return self.tree.doing("code", "present", "events", "await")

    @cached_property
    def functions(self) -> list[FunctionTime]:
        """Longest `total_ms` first. Empty if nothing was sampled."""
        return _functions(self.own)

    @cached_property
    def lines(self) -> list[Line]:
        """Costliest first."""
        return self.own.lines()

    @cached_property
    def calls_per_frame(self) -> dict[Site, int]:
        """By line, where they were counted."""
        return _calls(self.loop, self.rows)

    @cached_property
    def zones(self) -> dict[tuple[str, ...], float]:
        """Milliseconds by zone path, each parent followed by its children."""
        return _zones(self.loop, self.rows)

    @property
    def whole_ms(self) -> float:
        """What the shares are of."""
        return max(self.work_ms, sum(self.activities.values()) + self.gc_ms)

    @cached_property
    def telling_functions(self) -> list[FunctionTime]:
        """Without those that hand their time on: to one other function, or all of the frame's."""
        in_code = self.own.where(lambda path: path.blamable).ms
        handed_on: defaultdict[Function | None, float] = defaultdict(float)
        for (caller, callee), ms in self.own.calls.items():
            if caller != callee:
                handed_on[caller] = max(handed_on[caller], ms)

        def hands_on(function: FunctionTime) -> bool:
            most = NEARLY_ALL * function.total_ms
            is_outer = function.total_ms >= NEARLY_ALL * in_code
            is_relay = handed_on[function_of(function.site)] >= most
            return (is_outer or is_relay) and function.total_ms - function.self_ms >= most

        return [function for function in self.functions if not hands_on(function)]


def ordinary_frame(log: FrameLog, *, with_hitches: bool = False) -> OrdinaryFrame:
    """The mean of a capture's frames that are not hitches, or of all of them."""
    hitches = set(() if with_hitches else log.hitches)
    return mean_frame(log, [at for at in range(len(log)) if at not in hitches])


def mean_frame(log: FrameLog, positions: Sequence[int]) -> OrdinaryFrame:
    if 2 * len(positions) < len(log):
        return _mean_frame(log, positions)
    # The findings, the summary and the page each ask for that of nearly all the frames.
    made = vars(log).setdefault("mean_frames", {})
    if (key := array("Q", positions).tobytes()) not in made:
        made[key] = _mean_frame(log, positions)
    return cast(OrdinaryFrame, made[key])


def _mean_frame(log: FrameLog, positions: Sequence[int]) -> OrdinaryFrame:
    loop, all_rows = log.loop, log.rows
    if loop is None:
        raise ValueError("only a capture says where the time went")
    rows = set(map(all_rows.__getitem__, positions))
    frames = len(rows) or 1

    def mean(column: Sequence[float]) -> float:
        return sum(map(column.__getitem__, rows)) / frames

    gc_us = sum(each.us for row in rows & loop.collections.keys() for each in loop.collections[row])
    gc_ms, recorded_ms = gc_us / 1000 / frames, mean(loop.work_ms)
    work_ms = (
        recorded_ms if log.work_ms is None else sum(log.work_ms[at] for at in positions) / frames
    )
    sampled = _sampled(loop, rows)
    in_work = sampled.doing(*WORK)
    # Samples give the shares and the clock gives the whole. Under vsync, presenting is sampled
    # but is not work. Version 1 did not time it, so there the samples' total is the better whole.
    whole_ms = max(0.0, recorded_ms + mean(loop.vsync_ms) - gc_ms)
    is_version_1 = log.capture is not None and log.capture.version == 1
    if is_version_1 and in_work.ms > 1.5 * work_ms and in_work.doing("present").paths:
        whole_ms = in_work.ms
    in_work = in_work.scaled(whole_ms / (in_work.ms or 1))
    activities: defaultdict[str, float] = defaultdict(float)
    for path in in_work.paths:
        activities[path.activity] += path.ms
    lost_ms = in_work.doing("thread", "stopped").ms
    off_ms = recorded_ms + mean(loop.vsync_ms) - mean(loop.cpu_ms) - lost_ms
    return OrdinaryFrame(
        loop=loop,
        rows=rows,
        work_ms=work_ms,
        gc_ms=gc_ms,
        off_ms=max(0.0, off_ms) if loop.cpu_measured else 0.0,
        activities=dict(activities),
        tree=in_work + sampled.doing("between", "held"),
    )


def _sampled(loop: LoopCapture, rows: set[int]) -> CallTree:
    """Of one frame. Samples are stored half a second at a time, and those that reach beyond
    these rows are used only if there are no others."""
    touched, inside = [], []
    first, last = loop.stretch_of(min(rows, default=0)), loop.stretch_of(max(rows, default=0))
    for stretch in loop.stretches[first : last + 1]:
        span = range(stretch.first, stretch.end)
        wanted = [row in rows for row in span if row not in loop.samples]
        if any(wanted):
            touched.append(stretch)
        if wanted and wanted[0] and wanted[-1]:
            inside.append(stretch)
    stretches, singles = inside or touched, rows & loop.samples.keys()
    groups: list[Samples] = [each.samples for each in stretches]
    groups += [loop.samples[row] for row in singles]
    frames = sum(each.frames for each in stretches) + len(singles)
    return CallTree.of(loop.stacks, groups).scaled(1 / (frames or 1))


def _functions(tree: CallTree) -> list[FunctionTime]:
    own: defaultdict[Function, float] = defaultdict(float)
    lines: defaultdict[Function, defaultdict[Site, float]] = defaultdict(lambda: defaultdict(float))
    for path in tree.paths:
        for function, site in {function_of(site): site for site in path.blamable}.items():
            lines[function][site] += path.ms
        if path.blamable and path.activity in ("code", "await"):
            own[function_of(path.blamable[-1])] += path.ms
    functions = [
        FunctionTime(max(sites, key=sites.__getitem__), sum(sites.values()), own[function])
        for function, sites in lines.items()
    ]
    return sorted(functions, key=lambda function: (-function.total_ms, function.self_ms))


def _calls(loop: LoopCapture, rows: set[int]) -> dict[Site, int]:
    """A line may make several calls, such as `f(g())`. Each runs as often as the most frequent."""
    counts: defaultdict[Site, list[int]] = defaultdict(list)
    for row in sorted(rows & loop.facts.keys()):
        in_frame: Counter[Site] = Counter()
        for fact in loop.facts[row]:
            if fact.kind == "calls" and (stack := loop.stacks[fact.stack]):
                in_frame[stack[0]] = max(in_frame[stack[0]], fact.value)
        for site, calls in in_frame.items():
            counts[site].append(calls)
    return {site: sorted(found)[len(found) // 2] for site, found in counts.items()}


def _zones(loop: LoopCapture, rows: set[int]) -> dict[tuple[str, ...], float]:
    order = {path: at for at, path in enumerate(loop.zones)}
    paths = sorted(order, key=lambda path: [order[path[: n + 1]] for n in range(len(path))])

    def mean_ms(zone: ZoneColumns) -> float:
        return sum(compress(zone.us, map(rows.__contains__, zone.rows))) / 1000 / (len(rows) or 1)

    return {path: mean_ms(loop.zones[path]) for path in paths}
