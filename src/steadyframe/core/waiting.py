"""The final approach to a deadline: sleep for as long as is safe, then spin the rest."""

import math
from collections import defaultdict, deque

from steadyframe.core.clock import MICROSECOND, MILLISECOND, SECOND, Clock

FIRST_MARGIN = 150 * MICROSECOND
LONGEST_SPIN = 2 * MILLISECOND
# Waits up to about this long overshoot alike, and share a margin.
SHORT_WAIT = 500 * MICROSECOND
ROOM_FOR_SHORT_SLEEP = 220 * MICROSECOND
# The frame is made ready before the last sleep, so that sleep must not be long.
LONGEST_LAST_SLEEP = 4 * MILLISECOND
# A sleep costs about as much CPU as spinning for this long.
SLEEP_COST = 20 * MICROSECOND
# Code that runs after a sleep is out of the cache, and takes an uneven time. So `finish` ends
# this early, and its caller spins the rest as the very last thing that it does.
LAST_SPIN = 2 * MICROSECOND

# A wait that ends this late has lost the processor or the GIL, and no margin would have helped.
LOST_TURN = MILLISECOND
PRESSURE_DECAY = 0.9
PRESSURE_LIMIT = 2.0
SHORTEST_BACKOFF, LONGEST_BACKOFF = 32, 512


class Margin:
    """How early to ask a timer to fire, learned from how late it recently fired."""

    WINDOW = 64
    # The worst few are ignored, so that a freak does not buy a window's worth of spinning.
    IGNORED_SHARE = 0.1
    HEADROOM = 19 * MICROSECOND

    def __init__(self, first: int = FIRST_MARGIN, limit: int = LONGEST_SPIN) -> None:
        self.ns = self.lateness = first
        self.is_tight = True  # A second, shorter sleep would cost more than it saved in spinning.
        self._limit = limit
        self._recent = deque([first], maxlen=self.WINDOW)
        self._seen = 0

    def observe(self, lateness: int) -> None:
        self._recent.append(lateness)
        self._seen += 1
        if lateness > self.ns or not self._seen % 8:
            ordered = sorted(self._recent)
            self.lateness = ordered[-1 - math.ceil(len(ordered) * self.IGNORED_SHARE)]
            self.ns = max(0, min(self.lateness + self.HEADROOM, self._limit))
            self.is_tight = self.lateness - ordered[len(ordered) // 2] < SLEEP_COST


class Waiter:
    """Learns how far this machine can be trusted to sleep."""

    def __init__(self, clock: Clock, *, spin: bool) -> None:
        self._clock = clock
        self._spin = spin
        self._margins: defaultdict[int, Margin] = defaultdict(Margin)
        # Learned from at the start of the next wait, when there is time to spare.
        self._lessons: list[tuple[Margin, int]] = []
        self._last_oversleep = 0
        self._pressure = 0.0
        self._backoff = SHORTEST_BACKOFF
        self._plain_waits_left = 0

    def approach(self, deadline: int) -> int:
        """Do the long sleeps, and return the time that `finish` should be given: the deadline,
        or the present if that has passed."""
        while self._lessons:
            margin, lateness = self._lessons.pop()
            margin.observe(lateness)
        now = self._clock.now_ns()
        if now >= deadline:
            return now
        if self._plain_waits_left or not self._spin:
            return self._sleep_until(deadline, now)
        self._pressure *= PRESSURE_DECAY
        while (remaining := deadline - now) > SHORT_WAIT:
            margin = self._margin_for(remaining)
            if remaining <= (LONGEST_LAST_SLEEP if margin.is_tight else SHORT_WAIT + margin.ns):
                break
            # Leave time for a short sleep where one fits: it overshoots much less.
            fits = self._margin_for(0).ns < ROOM_FOR_SHORT_SLEEP
            self._sleep(remaining - ROOM_FOR_SHORT_SLEEP * fits, margin)
            now = self._clock.now_ns()
        if self._last_oversleep > LONGEST_SPIN:
            self._note_slip(now - deadline)
        return max(now, deadline)

    def finish(self, deadline: int) -> int:
        """Wait until `LAST_SPIN` before the deadline. Returns how far past the deadline it is."""
        remaining = deadline - self._clock.now_ns()
        if remaining <= 0:
            return -remaining
        self._sleep(remaining, self._margin_for(remaining))
        slip = self._clock.spin_until(deadline - LAST_SPIN) - deadline
        if slip > LOST_TURN:
            self._note_slip(slip)
        return slip

    def _margin_for(self, wait: int) -> Margin:
        # One for each size of wait: on macOS lateness grows with the sleep's length.
        return self._margins[wait.bit_length() // 2 if wait > SHORT_WAIT else 0]

    def _sleep(self, available: int, margin: Margin) -> None:
        """Sleep so as to wake within `available`, unless that is too short to risk."""
        request = available - margin.ns
        if request <= 0:
            # Spinning teaches nothing, so borrow from the last real sleep. The discount makes
            # a margin that noise inflated shrink until a sleep tests it again.
            self._lessons.append((margin, min(self._last_oversleep, margin.lateness)))
            self._last_oversleep -= self._last_oversleep // 32
            return
        expected = self._clock.now_ns() + request
        self._clock.sleep(request / SECOND)
        self._last_oversleep = self._clock.now_ns() - expected
        self._lessons.append((margin, self._last_oversleep))

    def _sleep_until(self, deadline: int, now: int) -> int:
        while now < deadline:
            self._clock.sleep((deadline - now) / SECOND)
            now = self._clock.now_ns()
        # While even a plain sleep is this late, trying the precise way again is pointless.
        if self._plain_waits_left > 1 or now - deadline <= LONGEST_SPIN:
            self._plain_waits_left = max(0, self._plain_waits_left - 1)
        return now

    def _note_slip(self, slip: int) -> None:
        """Back off if waits keep ending late through no fault of the margins.

        Beside a busy thread or on loaded cores, each extra wake-up and spin is a chance to
        lose a whole time slice. One plain sleep is steadier there.
        """
        if slip <= LOST_TURN:
            return
        if self._pressure < 0.1:
            self._backoff = SHORTEST_BACKOFF
        self._pressure += 1
        if self._pressure > PRESSURE_LIMIT:
            self._plain_waits_left = self._backoff
            self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
