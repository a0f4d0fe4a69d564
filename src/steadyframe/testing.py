"""A clock for tests: waiting on it takes no real time."""

from steadyframe.core.checks import non_negative
from steadyframe.core.clock import SECOND, Clock

__all__ = ["FakeClock"]


class FakeClock(Clock):
    """Moves only when it is advanced or waited on.

    Every sleep ends `oversleep` seconds late. Override `sleep` for any other behaviour.
    """

    def __init__(self, oversleep: float = 0.0) -> None:
        self.oversleep = non_negative("oversleep", oversleep)
        self._now_ns = 0

    @property
    def elapsed(self) -> float:
        """Seconds since the clock was made."""
        return self._now_ns / SECOND

    def advance(self, seconds: float) -> None:
        """Let time pass, as the game's work would."""
        self._now_ns += round(non_negative("seconds", seconds) * SECOND)

    def now_ns(self) -> int:
        return self._now_ns

    def sleep(self, seconds: float) -> None:
        self.advance(seconds + self.oversleep)

    def spin_until(self, deadline_ns: int) -> int:
        self._now_ns = max(self._now_ns, deadline_ns)
        return self._now_ns

    def host_delay(self, seconds: float) -> float:
        self.sleep(seconds)
        return 0.0
