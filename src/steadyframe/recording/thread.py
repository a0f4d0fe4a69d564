"""All that is recorded of one thread, and when each part of the work is done."""

import sys
import threading
from collections import deque
from collections.abc import Iterator

from steadyframe.core.clock import MILLISECOND, SYSTEM_CLOCK, Clock
from steadyframe.recording.awaiting import AwaitFollower
from steadyframe.recording.callers import Callers
from steadyframe.recording.frames import Frame, FrameTracker, Track
from steadyframe.recording.garbage import CollectionLog
from steadyframe.recording.rows import RowMaker
from steadyframe.recording.sampling.sampler import Sampler, SwitchInterval, why_not_sampled
from steadyframe.recording.sampling.sites import SiteTable
from steadyframe.recording.sampling.snapshot import results
from steadyframe.recording.sampling.weighing import Taken, Weigher, taken_between, thinned
from steadyframe.recording.usage import UsageReader
from steadyframe.recording.zones import ZoneTree

# The share of a core above which other threads are taken to be competing for the GIL, and for
# how long afterwards.
BUSY_THREADS, POLITE_FOR = 0.2, 2000 * MILLISECOND
# A frame is running long once it is this far past its usual length.
LONG_RATIO, LONG_EXCESS = 1.1, MILLISECOND
START_UP_SAMPLES, SPARE_SAMPLES = 200, 8


class ThreadRecorder:
    """Make it on the thread that it is to follow."""

    def __init__(
        self,
        clock: Clock,
        origin: int,
        numbers: Iterator[int],
        table: SiteTable,
        collections: CollectionLog,
        switch_interval: SwitchInterval,
        sample_period: int,
    ) -> None:
        real_time, now = clock is SYSTEM_CLOCK, clock.now_ns()
        self.clock = clock
        self.ident = threading.get_ident()
        self._can_end = self.ident in _live_threads() - {threading.main_thread().ident}
        self.zones = ZoneTree(clock.now_ns)
        self.callers = Callers(table)
        self.weigher = Weigher(table)
        self.written_at = self._polite_until = now
        self.starting_since: int | None = None
        """Set to have the time until the first frame kept as start-up."""
        self._start_up: tuple[int, int, list[Taken]] | None = None
        self._awaits = AwaitFollower()
        self.sampler = None
        if real_time and why_not_sampled() is None:
            self.tracker = FrameTracker(now, self.zones, UsageReader())
            doings = results(getattr, self.tracker, "doing")
            self.sampler = Sampler(switch_interval, doings, collections, sample_period)
            self.sampler.polite = threading.active_count() > 1
        else:
            self.tracker = FrameTracker(now, self.zones)
        self.rows = RowMaker(
            origin if real_time else 0,
            numbers,
            self.weigher,
            () if self.sampler is None else self.sampler.samples,
            collections.recent if real_time else deque(),
        )

    @property
    def has_ended(self) -> bool:
        """Never of the main thread, or of one that a toolkit made, which may call again."""
        return self._can_end and self.ident not in _live_threads()

    def frame_began(self, track: Track, now: int) -> None:
        """Quick, since the game is waiting to start."""
        if self.sampler is None or track.frame is None:
            return
        if "asyncio" in sys.modules:
            self._awaits.frame_started(track)
        if (last := track.previous) is not None:
            batch = self.rows.batch_of(track)
            usual = min(last.end - last.start, 1000 * batch.typical_us if batch else now)
            self.sampler.dense_from = now + int(LONG_RATIO * max(usual, last.period)) + LONG_EXCESS

    def make_rows(self) -> None:
        ended = self.tracker.ended
        while ended:
            track, frame = ended[0]
            self._end_start_up(frame.start)
            self._judge_other_threads(frame)
            self.rows.add(track, frame)
            ended.popleft()
        self._drop_used_samples()
        if self.sampler is not None:
            self.sampler.include_other_threads(threading.active_count() > 1)

    def make_last_rows(self) -> None:
        """Also names the samples of start-up, which any frame would be too short for."""
        self.make_rows()
        self.rows.settle_all()
        self._end_start_up(self.clock.now_ns())
        if self._start_up is not None:
            start_up, self._start_up = self._start_up, None
            self.rows.add_pause("start-up", *start_up)

    def stop(self) -> None:
        if self.sampler is not None:
            self.sampler.stop()

    def _drop_used_samples(self) -> None:
        """Keeping them would make the game's collections come sooner."""
        if self.sampler is None or self.starting_since is not None:
            return
        samples = self.sampler.samples
        if len(samples) > SPARE_SAMPLES:
            needed_from = self.tracker.oldest_open_start()
            while len(samples) > 2 and samples[1].time < needed_from:
                samples.popleft()

    def _end_start_up(self, end: int) -> None:
        if (start := self.starting_since) is not None:
            samples = () if self.sampler is None else self.sampler.samples
            taken = thinned(taken_between(samples, start, end), START_UP_SAMPLES)
            self._start_up, self.starting_since = (start, max(start, end), taken), None

    def _judge_other_threads(self, frame: Frame) -> None:
        if self.sampler is not None:
            others = frame.usage_at_end.others_since(frame.usage)
            if sum(others.values()) > BUSY_THREADS * (frame.end - frame.start):
                self._polite_until = frame.end + POLITE_FOR
            self.sampler.polite = frame.end < self._polite_until


def _live_threads() -> set[int | None]:
    return {thread.ident for thread in threading.enumerate()}
