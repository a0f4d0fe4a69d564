"""The one place where time enters the loop. Inside, time is integer nanoseconds."""

import sys
import time
from abc import ABC, abstractmethod

MICROSECOND = 1_000
MILLISECOND = 1_000_000
SECOND = 1_000_000_000


class Clock(ABC):
    """A monotonic time source, and the ways of waiting on it."""

    can_block = True

    @abstractmethod
    def now_ns(self) -> int:
        """Nanoseconds since an arbitrary moment."""

    @abstractmethod
    def sleep(self, seconds: float) -> None:
        """Give up the processor. May return early or late."""

    def spin_until(self, deadline_ns: int) -> int:
        """Keep the processor until the deadline, and return the time."""
        now_ns = self.now_ns
        while (now := now_ns()) < deadline_ns:
            pass
        return now

    def host_delay(self, seconds: float) -> float:
        """How long a toolkit's timer must run for `seconds` to pass on this clock."""
        return seconds


class SystemClock(Clock):
    # A browser tab has one thread, and `time.sleep` there is a busy wait.
    can_block = sys.platform != "emscripten"

    # Not `monotonic`, which moves in 15.6 ms steps on Windows before Python 3.13.
    now_ns = staticmethod(time.perf_counter_ns)
    # From Python 3.11 this is a high-resolution timer on Windows too.
    sleep = staticmethod(time.sleep)  # type: ignore[assignment]


SYSTEM_CLOCK = SystemClock()


def or_system_clock(clock: Clock | None) -> Clock:
    if not isinstance(clock, Clock | None):
        raise TypeError(f"clock must be a steadyframe clock such as FakeClock(), not {clock!r}")
    return clock or SYSTEM_CLOCK
