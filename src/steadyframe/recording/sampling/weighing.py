"""Shares a frame's time among its samples, and takes out what was not the code's doing."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from steadyframe.capture.model import Activity, Sample, Site
from steadyframe.core.clock import MICROSECOND, MILLISECOND
from steadyframe.recording.frames import Frame
from steadyframe.recording.sampling import naming
from steadyframe.recording.sampling.coverage import Sighting, Sightings
from steadyframe.recording.sampling.dumps import DumpedFrame
from steadyframe.recording.sampling.sampler import RawSample
from steadyframe.recording.sampling.sites import RawStack, SiteTable

# A sample this late was held back, by one long operation or by another thread.
HELD_BACK = 2 * MILLISECOND
# A sampler that has a processor is on time to within this.
PROMPT = MILLISECOND
# Over this long, CPU times tell who ran. Windows counts them in steps of 15.6 ms.
COARSE = sys.platform == "win32"
TELLING = (40 if COARSE else 6) * MILLISECOND
# A sampler that keeps asking for the GIL uses a few percent of a core.
ASKING_SHARE = 0.01
# Naming a sample takes the game's time, and a long frame has more than it needs.
MOST_SAMPLES = 64
# A thread in one of these is waiting for something other than the GIL.
WAITING_FILES = ("threading.py", "queue.py", "selectors.py", "socket.py", "ssl.py", "subprocess.py")
WAITING_CALLS = ("sleep", "delay", "wait", "acquire", "recv", "recvfrom", "read", "readline")


class Taken(NamedTuple):
    """A sample, and what was used since the one before it. Nanoseconds."""

    raw: RawSample
    weight: int
    span: int
    game_cpu: int
    sampler_cpu: int

    @property
    def late(self) -> int:
        return self.raw.time - self.raw.due

    @property
    def off_share(self) -> float:
        return max(0.0, 1 - self.game_cpu / max(1, self.span))

    @property
    def kept_asking(self) -> bool:
        lost_the_gil_before = self.raw.armed > self.raw.due + HELD_BACK
        return lost_the_gil_before or self.sampler_cpu > ASKING_SHARE * self.late


def taken_between(
    samples: Sequence[RawSample], start: int, end: int, start_cpu: int | None = None
) -> list[Taken]:
    """Oldest first. `start_cpu` is the process's CPU time at `start`."""
    found: list[RawSample] = []
    # By index, since the sampler may append; that can only show a sample again.
    for back in range(1, len(samples) + 1):
        raw = samples[-back]
        if not found or raw.time < found[-1].time:
            found.append(raw)
        if raw.time <= start:
            break
    taken = []
    for raw, before in zip(found, [*found[1:], None], strict=False):
        held_by_collection = raw.collecting_since is not None or raw.long_collection_ended > raw.due
        is_later = raw.due > end or end < raw.time < raw.due + HELD_BACK
        if raw.time <= start or is_later or held_by_collection:
            continue
        before = before or raw
        sampler_cpu = raw.sampler_cpu - before.sampler_cpu
        since, cpu = before.time, before.process_cpu
        if since < start and start_cpu is not None:
            since, cpu = start, start_cpu
        weight = raw.weight
        if raw.due < start - HELD_BACK or raw.time > end + HELD_BACK:
            weight = min(raw.time, end) - max(raw.due, start)
        game_cpu = max(0, raw.process_cpu - cpu - sampler_cpu)
        taken.append(Taken(raw, weight, raw.time - since, game_cpu, sampler_cpu))
    return taken[::-1]


def thinned(taken: list[Taken], most: int = MOST_SAMPLES) -> list[Taken]:
    """Fewer samples that weigh as much. One that is heavy by itself stays as it is."""
    if len(taken) <= most:
        return taken
    share = sum(each.weight for each in taken) // most
    kept, owed = [], 0
    for each in taken:
        if each.weight >= share:
            kept.append(each)
        elif (owed := owed + each.weight) >= share:
            kept.append(each._replace(weight=owed))
            owed = 0
    return kept


class Weigher:
    def __init__(self, table: SiteTable) -> None:
        self._table = table
        self.find_dump: Callable[[int, int], list[DumpedFrame]] | None = None
        """Gives the stack that was dumped between two times, if any."""
        self.dump_was_needed: Callable[[bool], None] = lambda _needed: None

    def plain(self, taken: list[Taken]) -> list[Sample]:
        """For time that is no frame."""
        return [
            Sample(us, round(us * each.off_share), "code", self.number(each.raw.stack))
            for each in taken
            if (us := each.weight // MICROSECOND)
        ]

    def number(self, stack: RawStack) -> int:
        return self._table.number(naming.sites_with_callee(self._table, self._table.places(stack)))

    def is_ours(self, stack: RawStack) -> bool:
        return self._table.places(stack[:1])[0].machinery

    def of_frame(self, frame: Frame, taken: list[Taken]) -> Sightings:
        rested = frame.end if frame.work is None else frame.rested
        seen = Sightings((rested - frame.start) // MICROSECOND, [])
        if not taken:
            return seen
        at_rest = frame.usage_at_end if frame.work is None else frame.usage_at_rest
        work = max(1, rested - frame.start if frame.work is None else frame.work)
        taken = thinned(taken)
        stops = [self._stop_in(each) for each in taken]
        stopped = sum(ns for ns, t in zip(stops, taken, strict=True) if t.raw.time <= rested)
        running = max(1, work - stopped)
        cpu, in_work = at_rest.cpu - frame.usage.cpu, at_rest.others_since(frame.usage)
        # Waiting behind the game's own helper threads, such as a software renderer's, is its cost.
        helpers = max(
            0, at_rest.process_cpu - frame.usage.process_cpu - cpu - sum(in_work.values())
        )
        queued = at_rest.queued - frame.usage.queued - stopped
        queued = max(0, queued) if queued > helpers else 0
        off = max(0, running - queued - cpu)
        in_wait = frame.usage_at_end.others_since(at_rest)
        # The usage of a frame with a menu in it is mostly the menu's.
        queued_share = 0.0 if frame.excused else min(1.0, queued / running)
        thread_share = 0.0 if frame.excused else min(off, sum(in_work.values())) / running

        for each, stop in zip(taken, stops, strict=True):
            samples = []
            raw, weight, working = each.raw, each.weight - stop, each.raw.time <= rested
            # Where it keeps its usual switch interval, a thread with the GIL delays the sampler.
            crowded = each.late >= HELD_BACK or not raw.polite
            # One that was held back into the next frame shows nothing of this one's code.
            named = None
            if raw.time <= frame.end:
                named = self._name(each, frame, working=working, stopped=stop > 0)
            if named is None or named.activity in ("sleep", "between"):
                others = in_work if raw.due <= rested else in_wait
                own_cpu = 0 if working else frame.usage_at_end.cpu - at_rest.cpu
                if (
                    each.late >= HELD_BACK
                    and min(sum(others.values()), each.late - own_cpu) > each.late / 2
                ):
                    samples.append(self._of_thread(min(weight, each.late), "held", raw, others))
                    weight -= each.late
            elif working:
                stop += round(weight * queued_share)
                lost = weight * thread_share if crowded and not self._waits(named.sites) else 0
                samples.append(self._of_thread(round(lost), "thread", raw, in_work))
                weight -= round(weight * queued_share + lost)
            if named is not None:
                samples.append(self._sample(self._known(each, weight), *named, each.off_share))
            samples.append(self._sample(stop, "stopped", []))
            seen.each.append(self._sighting(each, frame.start, named if working else None, samples))
        return seen

    def _sighting(
        self, each: Taken, start: int, named: naming.Named | None, samples: list[Sample]
    ) -> Sighting:
        raw, is_late = each.raw, each.late > PROMPT
        in_call = in_operation = False
        if is_late and named is not None and named.sites:
            top = self._table.places(raw.stack)[0]
            in_call = top.at_call
            in_operation = not top.machinery and named.sites[-1] != top.site
        return Sighting(
            due=(raw.due - start) // MICROSECOND,
            taken=(raw.time - start) // MICROSECOND,
            in_call=in_call,
            was_tardy=None if in_call or in_operation else is_late,
            samples=[sample for sample in samples if sample.us > 0],
        )

    def _name(
        self, each: Taken, frame: Frame, *, working: bool, stopped: bool
    ) -> naming.Named | None:
        table, raw = self._table, each.raw
        named = naming.name_sample(
            table, raw.stack, raw.doing, working=working, sleep_is_waiting=frame.sleep_is_waiting
        )
        if named is not None and named.activity == "await":
            stacks: list[RawStack] = [stack for since, stack in frame.awaits if since <= raw.time]
            return named._replace(sites=table.sites_of(table.places(stacks[-1] if stacks else [])))
        if each.late < HELD_BACK or raw.doing.kind != "code" or stopped:
            return named
        sites = None
        if self.find_dump is not None and (dump := self.find_dump(raw.due, raw.time)):
            sites = naming.corrected(table, raw.stack, dump)
            self.dump_was_needed(sites is not None)
        elif (working or named) and self._waited_for_operator(each):
            sites = naming.without_line(table, raw.stack)
        return named if sites is None else naming.Named("code" if working else "between", sites)

    def _waited_for_operator(self, each: Taken) -> bool:
        raw = each.raw
        was_asking = COARSE or raw.polite or each.kept_asking
        if each.late <= raw.switch_interval + 2 * HELD_BACK or not was_asking:
            return False
        top, *callers = self._table.places(raw.stack)
        if any(self._table.files[place.code.co_filename].records for place in callers):
            return False  # A sampler that was waiting would have come before the recorder began.
        # Where there are dumps, they are left out only while they keep confirming the samples.
        doubts_calls = self.find_dump is None and top.own
        return not top.at_call or (doubts_calls and naming.follows_slow_operator(top))

    def _stop_in(self, each: Taken) -> int:
        """How long the sample was held back while nothing of the game ran."""
        if each.late < TELLING or each.span - each.game_cpu < each.late * 3 // 4:
            return 0
        # A call can block and keep the GIL. Had the process been stopped, so would the sampler.
        blocked = each.kept_asking and self._table.places(each.raw.stack[:1])[0].at_call
        return 0 if blocked else min(each.weight, each.late)

    def _known(self, each: Taken, weight: int) -> int:
        """A sampler that was not running cannot say what the game did meanwhile."""
        absent = each.late >= 2 * TELLING and not (each.raw.polite or each.kept_asking)
        return min(weight, each.raw.period) if absent else weight

    def _waits(self, sites: list[int]) -> bool:
        top: list[Site] = [self._table.stacks.sites[site] for site in sites[-2:]]
        return not top or any(
            site.file in WAITING_FILES
            or (site.file is None and site.function.rpartition(".")[2] in WAITING_CALLS)
            for site in top
        )

    def _of_thread(
        self, weight: int, activity: Activity, raw: RawSample, others: dict[int, int]
    ) -> Sample:
        stack = (raw.threads or {}).get(max(others, key=others.__getitem__)) if weight else None
        return Sample(weight // MICROSECOND, 0, activity, self.number(stack) if stack else 0)

    def _sample(self, ns: int, activity: Activity, sites: list[int], off: float = 0.0) -> Sample:
        us = max(0, ns) // MICROSECOND
        return Sample(us, round(us * off), activity, self._table.number(sites) if us else 0)
