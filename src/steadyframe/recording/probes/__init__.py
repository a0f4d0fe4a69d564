"""Closer looks, taken now and then, and only at a game that shows signs of trouble."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable
from types import FrameType

from steadyframe.capture.codec import Row
from steadyframe.capture.model import Fact, Site
from steadyframe.core.clock import MICROSECOND, MILLISECOND, SECOND, SYSTEM_CLOCK
from steadyframe.recording.frames import Frame, Track
from steadyframe.recording.probes.counting import Chosen, Count, new_count
from steadyframe.recording.probes.sizes import sizes_from
from steadyframe.recording.probes.values import receiver_and_argument
from steadyframe.recording.sampling.sites import SiteTable

# Calls are counted in a game whose frames work this long, in the functions that take this share.
COSTLY_WORK_US, COSTLY_SHARE = 2000, 0.08
COUNT_EVERY, QUICK_COUNTS = 3 * SECOND, 3
# What counting may add to a frame.
ALLOWANCE = MILLISECOND
# The most that it costs to hear of one call: on any machine, and against the usual on this one.
DEAREST_CALL, DEAREST_RATIO = 20 * MICROSECOND, 2
# After a thorough count, the next waits for this many times as long as it took.
REST_RATIO = 10
# Sizes are noted once the work has grown by this much.
GROWN_RATIO, GROWN_EXCESS_US = 1.3, 300

Inspector = Callable[[object, object], Iterable[tuple[str, int, int | None]]]
"""From a call's receiver and first argument: each image's remedy, area and site of loading."""


class Probes:
    def __init__(self, table: SiteTable, *, thorough: bool) -> None:
        self.wants_count: Track | None = None
        self.inspectors: dict[str, Inspector] = {}
        """By the name of a method."""
        self.gauges: list[Callable[[], Iterable[tuple[str, int]]]] = []
        """Each gives the names and sizes of what a toolkit holds."""
        self.excused_ns = 0
        """All that thorough counts have cost, and that was taken off their frames."""
        self._usual_work = self._resting_until = 0
        self._call_costs: deque[float] = deque(maxlen=9)
        self._table = table
        self._thorough = thorough
        self._count: tuple[Count, Frame] | None = None
        self._chosen = Chosen(set(), set())
        self._counts = self._counted_at = 0
        self._least_work: dict[str, int] = {}

    def consider(self, track: Track, rows: list[Row], now: int) -> None:
        """Given a loop's last half second, take or plan the looks that it calls for."""
        if not rows:
            return
        work = sorted(row.work for row in rows)[len(rows) // 2]
        name = track.name if track.scene is None else track.scene.name
        least = self._least_work[name] = min(work, self._least_work.get(name, work))
        if work > GROWN_RATIO * least + GROWN_EXCESS_US:
            sizes = dict(sizes_from(sys._getframe(), self._table))
            sizes.update(each for gauge in self.gauges for each in gauge())
            rows[-1].facts.extend(Fact("size", 0, size, name) for name, size in sizes.items())
        if self._is_count_due(work, now):
            self._usual_work = work * MICROSECOND
            self._plan_count(track, rows)
            self._counts, self._counted_at = self._counts + 1, now

    def begin_count(self, track: Track) -> None:
        self.wants_count = None
        self.end_count()
        if (frame := track.frame) is not None:
            facts = frame.facts

            def inspect(call: FrameType, offset: int) -> None:
                facts.extend(self._inspect(call, offset))

            if count := new_count(self._chosen, inspect, unlimited=self._thorough):
                self._count = count, frame
                count.begin()

    def end_count(self) -> None:
        if self._count is None or not self._count[0].is_on_this_thread():
            return
        (count, frame), self._count = self._count, None
        lines: Counter[int] = Counter()
        table = self._table
        for (code, offset), calls in count.end():
            if (callee := table.callee(code, offset)) is not None:
                lines[table.number([table.places([(code, offset)])[0].site, callee])] += calls
        frame.facts += [Fact("calls", stack, calls) for stack, calls in lines.items()]
        if self._thorough and count.heard:
            self._excuse(frame, count.heard)

    def _is_count_due(self, work_us: int, now: int) -> bool:
        if self._thorough:
            return now > self._resting_until
        is_time = self._counts < QUICK_COUNTS or now - self._counted_at > COUNT_EVERY
        return is_time and work_us >= COSTLY_WORK_US

    def _excuse(self, frame: Frame, calls: int) -> None:
        """Or else a full count would be taken for a hitch. A true one in its frame stays."""
        now = SYSTEM_CLOCK.now_ns()
        excess = now - frame.start - self._usual_work
        if excess > 0 and frame.work is None:
            self._call_costs.append(excess / calls)
            usual = sorted(self._call_costs)[(len(self._call_costs) - 1) // 2]
            dearest = min(DEAREST_CALL, DEAREST_RATIO * usual)
            cost = min(excess, round(calls * dearest))
            frame.excused.append((now - cost, now))
            self.excused_ns += cost
            self._resting_until = now + REST_RATIO * cost

    def _plan_count(self, track: Track, rows: list[Row]) -> None:
        stacks = self._table.stacks
        weights: Counter[int] = Counter()
        for row in rows:
            for sample in row.samples:
                weights[sample.stack] += sample.us * (sample.activity in ("code", "present"))
        in_calls: Counter[tuple[str, str | None]] = Counter()
        itself: Counter[tuple[str, str | None]] = Counter()
        for number, us in weights.items():
            stack = stacks[number]
            own = [site[:2] for site in stack if site.own]
            if own and stack[-1].own:
                itself[own.pop()] += us
            if own:
                in_calls[own[-1]] += us
        costly = {each for each, us in in_calls.items() if us > COSTLY_SHARE * weights.total()}
        paths = [[site[:2] for site in stacks[number] if site.own] for number in weights]
        leading = {
            caller
            for path in paths
            for at, function in enumerate(path)
            if function in costly
            for caller in path[: at + 1]
        }
        # Before Python 3.12, these functions run at about half speed while they are watched.
        slowed = 0 if sys.version_info >= (3, 12) else sum(itself[each] for each in leading)
        if costly and (1000 * slowed < ALLOWANCE * len(rows) or self._thorough):
            self._chosen = Chosen(self._table.codes_of(costly), self._table.codes_of(leading))
            self.wants_count = track

    def _inspect(self, call: FrameType, offset: int) -> Iterable[Fact]:
        table = self._table
        callee = table.callee(call.f_code, offset)
        site = Site("") if callee is None else table.stacks.sites[callee]
        if inspector := self.inspectors.get(site.function.rpartition(".")[2]):
            here = table.places([(call.f_code, offset)])[0].site
            for remedy, area, loaded in inspector(*receiver_and_argument(call, offset)):
                sites = [here] if loaded is None else [here, loaded]
                yield Fact("image", table.number(sites), area, remedy)
