"""A game with no clock that draws only when an event comes waits by asking again and again."""

from dataclasses import dataclass
from typing import Any

from steadyframe.core.clock import MICROSECOND, MILLISECOND, SYSTEM_CLOCK
from steadyframe.recording.frames import MENU_WORK, Frame, FrameTracker, Track
from steadyframe.toolkits.patching import AnyFunction

# A loop that does more than this between two looks, on average, is working.
IDLE_ROUND = 50 * MICROSECOND
SHORTEST_WAIT, FEWEST_LOOKS = 5 * MILLISECOND, 5


@dataclass
class Looks:
    """Looks at the events, one soon after another. Times are nanoseconds."""

    start: int
    end: int
    count: int = 0
    between: int = 0
    skipped: int = 0
    """What a replay added to the frame meanwhile."""

    def is_idle(self) -> bool:
        is_long = self.end - self.start + self.skipped > SHORTEST_WAIT
        return is_long and self.count >= FEWEST_LOOKS and self.between < self.count * IDLE_ROUND


class Polling:
    """Takes such waits out of the display's frames.

    Work that keeps its window alive asks as often. What tells them apart is how they end: a wait
    ends with the player's input, and work ends when it is done.
    """

    def __init__(self, display: Track, first_user_event: int) -> None:
        self._display, self._first_user_event = display, first_user_event
        self._frame: Frame | None = None
        self._runs: list[Looks] = []
        self._looks_since_event = 0

    def watching(self, original: AnyFunction) -> AnyFunction:
        display, now_ns = self._display, SYSTEM_CLOCK.now_ns

        def look(*args: Any, **kwargs: Any) -> Any:
            if (frame := display.frame) is None:
                return original(*args, **kwargs)
            began, skipped = now_ns(), frame.skipped
            found = original(*args, **kwargs)
            if frame is not self._frame:
                self._frame, self._runs = frame, []
                self._looks_since_event = FEWEST_LOOKS
            if not self._runs or began - self._runs[-1].end > MENU_WORK:
                self._runs.append(Looks(began, began))
            run = self._runs[-1]
            run.count += 1
            run.between += began - run.end
            run.skipped += frame.skipped - skipped
            self._looks_since_event = 0 if self._has_input(found) else self._looks_since_event + 1
            run.end = now_ns()
            return found

        return look

    def excuse_waits(self, tracker: FrameTracker) -> None:
        """The game has just presented."""
        runs, self._runs = self._runs, []
        frame = self._display.frame
        if frame is None or frame is not self._frame or tracker.current is not self._display:
            return
        # A game that uses `poll` asks once more, to learn that there is no other event.
        if self._looks_since_event <= 1:
            for run in filter(Looks.is_idle, runs):
                tracker.excuse(self._display, run.start, run.end)
                frame.menus.append((run.start, run.end))
                frame.skipped -= run.skipped

    def _has_input(self, found: Any) -> bool:
        """The game's own events come from its timers, which pace it, or from threads that work."""
        if not found:
            return False
        events = found if isinstance(found, list) else [found]
        return any(event.type < self._first_user_event for event in events)
