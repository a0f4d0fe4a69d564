"""Tells a menu that presents inside one of the game's frames from a slow frame that presents."""

from steadyframe.core.clock import MILLISECOND

# A menu keeps presenting, and keeps sleeping or looking at the events.
LONGEST_GAP = 250 * MILLISECOND
FEWEST_PAUSES = 5


class MenuSpotter:
    def __init__(self) -> None:
        self._outer_start = self._since = self._last = self._first_pauses = 0

    def presented(self, outer_start: int, now: int, pauses: int) -> int | None:
        """Returns since when a menu has been running, if one is. `pauses` is a running count."""
        if outer_start != self._outer_start or now - self._last > LONGEST_GAP:
            self._outer_start, self._since, self._first_pauses = outer_start, now, pauses
        self._last = now
        return self._since if pauses - self._first_pauses >= FEWEST_PAUSES else None
