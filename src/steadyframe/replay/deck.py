"""What taping and playing back share: when a turn begins, and when the game's clocks move.

The clocks stand still while the game works, and move when it waits. So it does not matter how
often, in what order or from where the game reads them.
"""

from _thread import get_ident
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from steadyframe.core.clock import MICROSECOND, SECOND, SYSTEM_CLOCK
from steadyframe.replay.spins import SpinWatch
from steadyframe.replay.tape import BeatKind, Header

# A game that never looks at its events still has turns.
MOST_TICKS, MOST_PICTURES = 64, 4096
SPIN_PAUSE = 0.001
# A loop that keeps asking for events may be working, so it is paused ever more seldom: after a
# quarter as many looks again, up to this many. A tape without the fact was paused at every look.
LONGEST_STRIDE, STRIDE_SHARE, STRIDE_FACT = 64, 4, "polling"

real_ns = SYSTEM_CLOCK.now_ns
real_sleep = SYSTEM_CLOCK.sleep


class Picture(Protocol):
    """What a toolkit has just presented."""

    def checksum(self) -> int: ...

    def copy(self) -> Callable[[], int]:
        """Quickly. The result gives the checksum, once, on any thread."""

    def save(self, path: str) -> None: ...


class Deck(ABC):
    is_replay: bool

    def __init__(self, header: Header, longest_stride: int = LONGEST_STRIDE) -> None:
        self.header = header
        self.now = 0
        """The game's time, in microseconds."""
        self.thread: int | None = get_ident()
        """The thread that runs the game's loop; None once the deck is out of use."""
        self.has_presented = False
        self.state: dict[str, Any] = {}
        self._moved_at = real_ns()
        # How far sleeps that the play did not have have put the clocks on, for the moment.
        self._ahead = 0
        self._reading, self._polling = SpinWatch(), SpinWatch()
        self._longest_stride = longest_stride
        self._spin_looks = self._next_pause = self._paused_at = 0
        self._is_stirred = True
        self._ticks = self._pictures = self._looks = 0
        self._waited_on_picture = False

    def is_game_thread(self) -> bool:
        return get_ident() == self.thread

    def follow_this_thread(self) -> None:
        """The game's loop is on whichever thread opens the window, or presents."""
        if self.thread is not None:
            self.thread = get_ident()

    def read(self) -> int:
        """The time, for a clock that the game reads."""
        if get_ident() != self.thread:
            # It must run on, or a thread that the game is waiting for might never end.
            return self.now + (real_ns() - self._moved_at) // MICROSECOND
        return self._read_in_spin() if self._reading.is_spin() else self.now + self._ahead

    def wait(self, kind: BeatKind, really: Callable[[], object], seconds: float | None) -> int:
        """`seconds` is what a replay counts, or None for as long as the play waited. Returns the
        time at which the wait began."""
        if self._ticks >= MOST_TICKS:
            self._turn_over()
        self._stir()
        self._ticks += kind != "sleep"
        self._waited_on_picture = self._pictures > 0
        return self._wait(kind, really, seconds)

    def present(self, picture: Picture | None) -> None:
        if self.thread is None:
            return
        self.follow_this_thread()
        if self._waited_on_picture or self._pictures >= MOST_PICTURES:
            self._turn_over()
        self._stir()
        self._pictures += 1
        self.has_presented |= picture is not None
        self._present(picture)

    def looks_afresh(self, *, has_events: bool) -> bool:
        """The game asks for events. Only the first look after a wait or a picture finds more."""
        self._looks += 1
        if not self._is_stirred and not has_events and self._polling.is_spin():
            self._pause_if_due()
        if not self._is_stirred:
            return False
        self._turn_over()
        self._is_stirred = False
        return True

    def _pause_if_due(self) -> None:
        """By counts, so that a replay pauses where the play did."""
        self._spin_looks = looks = self._spin_looks + 1
        if looks >= self._next_pause:
            self.wait("sleep", self._pause, None)
            self._spin_looks = looks
            self._next_pause = looks + min(looks // STRIDE_SHARE, self._longest_stride)

    def _pause(self) -> None:
        """Work that was done since the last pause counts towards this one."""
        if (left := SPIN_PAUSE - (real_ns() - self._paused_at) / SECOND) > 0:
            real_sleep(left)
        self._paused_at = real_ns()

    def _move_to(self, now: int) -> None:
        self.now, self._moved_at = max(now, self.now), real_ns()
        self._ahead = 0

    def _stir(self) -> None:
        self._end_spin()
        self._is_stirred = True
        self._reading.reset()
        self._polling.reset()
        self._spin_looks = self._next_pause = 0

    def _turn_over(self) -> None:
        self._end_spin()
        self._ticks = self._pictures = 0
        self._waited_on_picture = False
        self._next_turn()
        self._looks = 0

    @abstractmethod
    def answer(self, question: str, really: Callable[[], Any], default: Any = None) -> Any:
        """Plain data from outside. `default` is for a question that the play never asked."""

    @abstractmethod
    def note(self, name: str, value: str) -> None:
        """A fact that may explain a difference."""

    @abstractmethod
    def refuse(self, reason: str) -> NoReturn:
        """End the game at once."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read_in_spin(self) -> int: ...

    @abstractmethod
    def _end_spin(self) -> None: ...

    @abstractmethod
    def _wait(self, kind: BeatKind, really: Callable[[], object], seconds: float | None) -> int: ...

    @abstractmethod
    def _present(self, picture: Picture | None) -> None: ...

    @abstractmethod
    def _next_turn(self) -> None: ...


def from_tape(value: Any) -> Any:
    """JSON has lists where pygame has tuples."""
    return tuple(map(from_tape, value)) if type(value) is list else value


def is_plain(value: object) -> bool:
    """Whether it comes back from a tape unchanged."""
    if type(value) is tuple:
        return all(map(is_plain, value))
    return value is None or type(value) in (bool, int, float, str)
