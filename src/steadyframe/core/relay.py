"""Lends most of a wait to a toolkit or to asyncio, whose timers are too rough to finish it."""

import sys

from steadyframe.core.clock import MICROSECOND, MILLISECOND, SECOND, Clock
from steadyframe.core.waiting import Margin

# The longest that the host's events are kept waiting in one go.
FINAL_APPROACH = 1500 * MICROSECOND
NAP = MILLISECOND
# What the final approach needs to do its work.
RUN_UP = 300 * MICROSECOND
# Host timers on Windows may follow the 15.6 ms system tick. Elsewhere, greater lateness means
# that the host is busy, and waking earlier would only take time from it.
WORST_TIMER = (17 if sys.platform == "win32" else 3) * MILLISECOND


class Relay:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._margin = Margin(first=MILLISECOND // 2, limit=WORST_TIMER)
        self._timer_due: int | None = None

    def delay(self, wake: int, deadline: int) -> float | None:
        """Seconds for the host to run before asking again, or None for the final approach.

        `wake` is when the loop next has something to do, at the latest `deadline`.
        """
        clock = self._clock
        now = clock.now_ns()
        if self._timer_due is not None:
            self._margin.observe(now - self._timer_due)
            self._timer_due = None
        if not clock.can_block:
            return clock.host_delay(max(0, wake - now) / SECOND) if now < deadline else None
        if wake == deadline and deadline - now <= FINAL_APPROACH:
            return None
        whole_ms = (min(wake, deadline - self._margin.ns - RUN_UP) - now) // MILLISECOND
        if whole_ms > 0:
            self._timer_due = now + whole_ms * MILLISECOND
            return clock.host_delay(whole_ms / 1000)
        # Too close to trust the host's timer, too far to keep its events waiting: take turns.
        clock.sleep(max(0, min(NAP, wake - now)) / SECOND)
        return 0.0
