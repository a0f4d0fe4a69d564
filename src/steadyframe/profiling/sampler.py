"""A thread that samples another thread's stack while it works on a frame.

A sampling thread needs the GIL, and by default gets it only where the game lets go of it, or
after 5 ms. So that pure Python is seen too, the switch interval is cut while a frame works.
"""

import _thread
import gc
import sys
from collections import deque
from collections.abc import Callable
from random import Random
from time import process_time_ns
from typing import Any, NamedTuple

from steadyframe.core.clock import MICROSECOND, MILLISECOND, SECOND, SYSTEM_CLOCK

# Mean time between samples. Each costs the game two hand-overs of the GIL.
PERIOD = 1500 * MICROSECOND
SLOW_PERIOD = 6 * MILLISECOND
SHORT_SWITCH_INTERVAL = 50e-6
DEEPEST = 128
# Ten seconds or more of one frame; a longer one is explained from its last part.
KEPT_SAMPLES = 8192
# A sample this overdue was held back by one long operation.
OVERDUE = 5 * MILLISECOND


def can_sample() -> bool:
    """Without a GIL, reading the frames of a running thread can crash. Browsers have no threads."""
    return SYSTEM_CLOCK.can_block and getattr(sys, "_is_gil_enabled", lambda: True)()


class RawSample(NamedTuple):
    time: int
    weight: int
    working: bool
    doing: object
    stalled: bool
    """The whole process used almost no CPU while the sample was overdue."""
    stack: list[Any]
    """Code and instruction offset in turn, innermost first."""


class SwitchInterval:
    """Shortens the GIL's switch interval and puts back the game's own."""

    def __init__(self) -> None:
        self._normal = sys.getswitchinterval()

    def shorten(self) -> None:
        current = sys.getswitchinterval()
        if current > 2 * SHORT_SWITCH_INTERVAL:
            self._normal = current
            sys.setswitchinterval(SHORT_SWITCH_INTERVAL)

    def restore(self) -> None:
        if sys.getswitchinterval() <= 2 * SHORT_SWITCH_INTERVAL:
            # The interpreter truncates to microseconds.
            sys.setswitchinterval(self._normal + 1e-7)


class Sampler:
    def __init__(self, switch_interval: SwitchInterval, doing: Callable[[], object]) -> None:
        """Samples the calling thread. `doing` labels each sample; None drops it."""
        self.samples: deque[RawSample] = deque(maxlen=KEPT_SAMPLES)
        # Set while the game's own threads compete for the GIL. A short switch interval would
        # change how they share it, and with that the very frames being measured.
        self.polite = False
        self.skip_until = 0
        self._switch_interval = switch_interval
        self._doing = doing
        self._target = _thread.get_ident()
        self._running = True
        self._working, self._since = False, SYSTEM_CLOCK.now_ns() + SECOND
        self._wake, self._finished = _thread.allocate_lock(), _thread.allocate_lock()
        self._finished.acquire()
        # Not a `threading.Thread`: a game that joins or counts its threads must not find it.
        _thread.start_new_thread(self._run, ())

    def work_began(self, now: int) -> None:
        self._since, self._working = now, True
        if not self.polite:
            self._switch_interval.shorten()
        if self._wake.locked():
            self._wake.release()

    def rest_until(self, overdue: int) -> None:
        """Sample again only if the next frame has not begun by then."""
        self._since, self._working = overdue, False

    def stop(self) -> None:
        self._running = False
        if self._wake.locked():
            self._wake.release()
        self._finished.acquire(timeout=1)
        self._switch_interval.restore()

    def _run(self) -> None:
        try:
            self._sample_forever()
        finally:
            self._switch_interval.restore()
            self._finished.release()

    def _sample_forever(self) -> None:
        now_ns, random, switch_interval = (
            SYSTEM_CLOCK.now_ns,
            Random().random,
            self._switch_interval,
        )
        last, cpu = None, process_time_ns()
        while self._running:
            if not self._working and (rest := self._since - now_ns()) > 0:
                switch_interval.restore()
                last, cpu = None, process_time_ns()
                self._wake.acquire(timeout=rest / SECOND)
                # First thing after any wake-up, or the game takes the GIL back and moves on.
                switch_interval.restore()
                continue
            eager = self._working and not self.polite
            period = PERIOD if eager else SLOW_PERIOD
            if last is None:
                # As if sampling had never paused, so that the start of a frame gets its share.
                last = self._since - round(random() * period)
            # Jitter keeps the samples from locking onto periodic work.
            if (delay := last + period * (0.75 + random() / 2) - now_ns()) > 0:
                if eager:
                    switch_interval.shorten()
                SYSTEM_CLOCK.sleep(delay / SECOND)
                switch_interval.restore()
            # A collection here would run the game's finalizers on the wrong thread, which
            # toolkits and OpenGL do not survive.
            collecting = gc.isenabled()
            gc.disable()
            try:
                last, cpu = self._sample(last, cpu, period)
            finally:
                if collecting:
                    gc.enable()

    def _sample(self, last: int, cpu_before: int, period: int) -> tuple[int, int]:
        """Returns the time and the process's CPU time, for the next call."""
        frame = sys._current_frames().get(self._target)
        stack: list[Any] = []
        while frame is not None and len(stack) < 2 * DEEPEST:
            stack += frame.f_code, frame.f_lasti
            frame = frame.f_back
        now, cpu = SYSTEM_CLOCK.now_ns(), process_time_ns()
        if not stack:  # The thread has ended, or is a toolkit's and between two calls.
            self.rest_until(now + 60 * SECOND)
        elif now >= self._since and (doing := self._doing()) is not None:
            weight = now - max(last, self._since - period, self.skip_until - period)
            stalled = weight > 8 * OVERDUE and cpu - cpu_before < weight // 10
            self.samples.append(RawSample(now, weight, self._working, doing, stalled, stack))
        return now, cpu
