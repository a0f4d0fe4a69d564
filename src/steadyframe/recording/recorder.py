"""Gathers the frames of every thread, and writes them out while the game is idle."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import count
from pathlib import Path
from threading import RLock, get_ident
from types import FrameType
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from steadyframe.capture import codec
from steadyframe.capture.model import Ending, Fault
from steadyframe.capture.writer import CaptureWriter
from steadyframe.core import observer
from steadyframe.core.clock import SECOND, SYSTEM_CLOCK, Clock
from steadyframe.core.observer import Observed
from steadyframe.recording import zones
from steadyframe.recording.frames import OWN, Track
from steadyframe.recording.garbage import CollectionLog, CollectionsHeld
from steadyframe.recording.probes import Probes
from steadyframe.recording.sampling.files import Files
from steadyframe.recording.sampling.sampler import PERIOD, SwitchInterval, why_not_sampled
from steadyframe.recording.sampling.sites import SiteTable, where_raised
from steadyframe.recording.thread import ThreadRecorder
from steadyframe.recording.unwritten import Unwritten

WRITE_EVERY = SECOND // 2
# So that one write stays short in a loop of thousands of frames a second.
LARGEST_BATCH = 256
# Unwritten rows empty Python's free lists, and the game's next containers then count towards a
# collection. In a live game, so few are kept that they set none off.
LARGEST_LIVE_BATCH = 48
BALLAST = 4000
DENSE_SAMPLE_PERIOD = SECOND // 1000

Method = TypeVar("Method", bound=Callable[..., Any])


def harmless(method: Method) -> Method:
    """A fault in the recorder ends the recording, and never the game."""

    @wraps(method)
    def guarded(self: "Recorder", *args: Any, **kwargs: Any) -> Any:
        try:
            return None if self.closed else method(self, *args, **kwargs)
        except RecursionError:
            raise  # The game has used up the stack, and would have met this a few calls later.
        except Exception as error:
            if any(self.table.files[code.co_filename].own for code, _ in where_raised(error)):
                raise  # From one of the game's signal handlers.
            self.give_up(f"of a fault in steadyframe: {error!r}")
            return None

    return cast(Method, guarded)


class Recorder:
    """Observes every `Loop` in the process, from its creation until `close()`."""

    def __init__(
        self, writer: CaptureWriter, find_root: Callable[[], Path], *, dense: bool = False
    ) -> None:
        """`dense` is for a replay: it takes more samples, and counts calls whatever that costs."""
        self.table = SiteTable(Files(find_root, sys.path))
        self.probes = Probes(self.table, thorough=dense)
        self.closed = self.failed = False
        self.between_frames: Callable[[ThreadRecorder, Track], None] | None = None
        """Called as each frame is about to start. It may raise, to end the game."""
        self.loops: WeakKeyDictionary[Observed, Track] = WeakKeyDictionary()
        self.threads: dict[int, ThreadRecorder] = {}
        self.unwritten: Unwritten | None = None
        """Set it before any thread is followed."""
        self._is_dense = dense
        self._sample_period = DENSE_SAMPLE_PERIOD if dense else PERIOD
        self._largest_batch = LARGEST_BATCH if dense else LARGEST_LIVE_BATCH
        self._writers = [writer]
        self._lock = RLock()
        self._numbers = count(1)
        self._origin = SYSTEM_CLOCK.now_ns()
        self._switch_interval = SwitchInterval()
        self._collections = CollectionLog()
        self._collections_held = CollectionsHeld(BALLAST)
        self._faults: list[Fault] = []
        self._notes: list[str] = []
        self._said: set[object] = set()
        self._last_reported = getattr(sys, "last_value", None)
        if reason := why_not_sampled():
            self.note(reason)
        observer.current = self

    @property
    def in_use(self) -> bool:
        return bool(self._writers or self.between_frames)

    def add_writer(self, writer: CaptureWriter) -> None:
        with self._lock:
            self.flush()
            self._writers.append(writer)

    def close_writer(self, writer: CaptureWriter, ending: Ending | None) -> None:
        """End one capture. With no `ending`, whoever watches the process writes that."""
        with self._lock:
            if writer in self._writers:
                self.flush()
                self._writers.remove(writer)
                if ending is not None and not self.failed:
                    self._write_to(writer, codec.end(ending))
                writer.close()

    def close(self) -> None:
        """Works from any thread, and more than once."""
        with self._lock:
            if not self.closed:
                self._detach()
                for thread in self.threads.values():
                    thread.stop()

    def abandon(self) -> None:
        """In a forked child: let go of everything, and leave the files to the parent."""
        self._lock = RLock()
        self._writers.clear()
        self.between_frames = None
        self._detach()
        self._switch_interval.restore()

    def give_up(self, because: str) -> None:
        self.failed = True
        self.close()
        _warn(f"recording stopped, because {because}")

    @harmless
    def flush(self) -> None:
        """Write all that is known. Works from any thread."""
        with self._lock:
            for thread in list(self.threads.values()):
                thread.make_last_rows()
                self._write(thread)

    def note(self, text: str) -> None:
        """Say in the capture what it lacks."""
        if text not in self._said:
            self._said.add(text)
            self._notes.append(text)

    def this_thread(self) -> ThreadRecorder | None:
        return None if self.closed else self.threads.get(get_ident())

    def follow_this_thread(self, clock: Clock = SYSTEM_CLOCK) -> ThreadRecorder:
        thread = self.threads.get(get_ident())
        if thread is not None and thread.clock is clock:
            return thread
        with self._lock:
            for old in list(self.threads.values()):
                if old is thread or old.has_ended:
                    self._retire(old)
            shared = self._numbers, self.table, self._collections, self._switch_interval
            thread = ThreadRecorder(clock, self._origin, *shared, self._sample_period)
            if self.unwritten is not None:
                thread.rows.on_added = self.unwritten.add_newest
            thread.tracker.omits_own_time = self._is_dense
            self.threads[get_ident()] = thread
            zones.trees[get_ident()] = thread.zones
        return thread

    # The marks. Only the three that begin a frame may raise, through `between_frames`.

    def start_frame(
        self,
        track: Track,
        now: int,
        period: float,
        late: int | None = None,
        clock: Clock = SYSTEM_CLOCK,
        *,
        counts: bool = True,
    ) -> None:
        self._announce(self._start_frame(track, now, period, late, clock, counts), track)

    def presented(
        self, track: Track, caller: FrameType | None = None, sprite: int | None = None
    ) -> None:
        """One frame ends and the next begins, unless the `caller` shows that it is the same."""
        self._announce(self._presented(track, caller, sprite), track)

    @harmless
    def ends_frame(self, track: Track, caller: FrameType, *, capped: bool) -> bool:
        """Whether the tick that is about to be made is the end of a frame."""
        thread = self.follow_this_thread()
        found = thread.callers.find(caller)
        track.scene = found.scene or track.scene
        return thread.tracker.ends_frame(track, found, capped=capped)

    @harmless
    def end_work(self, track: Track, now: int, *, measured: bool = True) -> None:
        if (thread := self.threads.get(get_ident())) is not None:
            self.probes.end_count()
            thread.tracker.work_ended(track, now, measured=measured)
            self._use_idle_time(thread, track, now)

    @harmless
    def callback_failed(self, track: Track | None, error: BaseException) -> None:
        """An exception ended a frame of this track, but not the process."""
        self._last_reported = error
        thread = self.threads.get(get_ident())
        if track is None or thread is None or not isinstance(error, Exception):
            return
        with self._lock:
            thread.make_rows()
            batch = thread.rows.batch_of(track)
            if batch is not None and batch.number not in self._said:
                self._said.add(batch.number)
                stack = self.table.number(
                    self.table.sites_of(self.table.places(where_raised(error)))
                )
                self._faults.append(Fault(batch.number, type(error).__name__, stack))
                self._write(thread)

    def look_for_reported_error(self, track: Track) -> None:
        """Toolkits print a callback's exception and go on. Python keeps the last one printed."""
        error = getattr(sys, "last_value", None)
        if error is not None and error is not self._last_reported:
            self.callback_failed(track, error)

    def forget_reported_error(self) -> None:
        self._last_reported = getattr(sys, "last_value", None)

    # The observer's side of `Loop`.

    def frame_started(self, loop: Observed, index: int, now: int, late: int, period: float) -> None:
        track = self.loops.get(loop)
        if track is None:
            track = self.loops[loop] = Track("loop", self.table.describe(loop.made_in), index)
            track.vsync = loop.vsync
        self.start_frame(track, now, period, late, loop.clock)

    def work_ended(self, loop: Observed, now: int, measured: bool) -> None:
        if (track := self.loops.get(loop)) is not None:
            self.end_work(track, now, measured=measured)

    def gap_excused(self, loop: Observed, start: int, end: int) -> None:
        if (track := self.loops.get(loop)) is not None and (thread := self.this_thread()):
            thread.tracker.excuse(track, start, end)

    def frame_failed(self, loop: Observed, error: BaseException) -> None:
        self.callback_failed(self.loops.get(loop), error)

    @harmless
    def _start_frame(
        self, track: Track, now: int, period: float, late: int | None, clock: Clock, counts: bool
    ) -> ThreadRecorder:
        thread = self.follow_this_thread(clock)
        thread.tracker.frame_started(track, now, period, late, counts=counts)
        thread.frame_began(track, now)
        return thread

    @harmless
    def _presented(
        self, track: Track, caller: FrameType | None, sprite: int | None
    ) -> ThreadRecorder | None:
        thread, now = self.follow_this_thread(), SYSTEM_CLOCK.now_ns()
        found = None if caller is None else thread.callers.find(caller)
        if not thread.tracker.presented(track, found, now, sprite) or track.frame is None:
            return None
        if track is thread.tracker.current:
            self.probes.end_count()
        self._use_idle_time(thread, track, now)
        thread.frame_began(track, now)
        return thread

    def _retire(self, thread: ThreadRecorder) -> None:
        thread.make_last_rows()
        self._write(thread)
        thread.stop()
        del self.threads[thread.ident], zones.trees[thread.ident]

    def _announce(self, thread: ThreadRecorder | None, track: Track) -> None:
        if thread is not None and track is thread.tracker.current and track.frame is not None:
            if self.between_frames is not None:
                self.between_frames(thread, track)
            if self.probes.wants_count is track:
                self.probes.begin_count(track)

    def _use_idle_time(self, thread: ThreadRecorder, track: Track, now: int) -> None:
        tracker, now_ns = thread.tracker, thread.clock.now_ns
        doing = tracker.switch(OWN, now)
        try:
            with self._lock, self._collections_held:
                if track.source == "loop" and self.between_frames is not None:
                    track.scene = thread.callers.find(sys._getframe(1)).scene
                thread.make_rows()
                batch = thread.rows.batch_of(track)
                is_full = batch is not None and len(batch.rows) >= self._largest_batch
                if is_full or now - thread.written_at >= WRITE_EVERY:
                    busiest = thread.rows.busiest()
                    if busiest is not None and thread.sampler is not None:
                        self.probes.consider(*busiest, now)
                    self._write(thread)
                    thread.written_at = now
        finally:
            tracker.switch(doing, now_ns())

    def _write(self, thread: ThreadRecorder) -> None:
        rows = thread.rows
        for batch in list(rows.unwritten):
            if batch.rows:
                self._write_line(batch.take_line())
            del rows.unwritten[batch]
        if self.unwritten is not None:
            self.unwritten.clear()
        if rows.pauses or self._faults or self._notes:
            self._write_line(codec.aside(rows.pauses, self._faults, self._notes))
            rows.pauses, self._faults, self._notes = [], [], []

    def _write_line(self, line: codec.Line) -> None:
        for writer in self._writers:
            table = self.table
            self._write_to(writer, writer.encoder.completed(line, table.stacks, table.checksums))

    def _write_to(self, writer: CaptureWriter, line: codec.Line) -> None:
        try:
            writer.write(line)
        except OSError as error:
            _warn(f"recording stopped, cannot write {writer.path}: {error.strerror}")

    def _detach(self) -> None:
        self.closed = True
        observer.current = None
        self._last_reported = None  # Its traceback would keep the game's variables past the exit.
        zones.trees.clear()
        self.probes.end_count()
        self._collections.close()


def _warn(message: str) -> None:
    with suppress(OSError, ValueError):  # Standard error may be closed, or on the same full disk.
        print(f"steadyframe: {message}", file=sys.stderr)


def _after_fork() -> None:
    if isinstance(observer.current, Recorder):
        observer.current.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
