"""The deck during a replay: it says what the outside said, and waits for nothing."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NoReturn, Protocol, Self

from steadyframe.core.clock import MICROSECOND, SECOND
from steadyframe.replay.deck import (
    LONGEST_STRIDE,
    SPIN_PAUSE,
    STRIDE_FACT,
    Deck,
    Picture,
    from_tape,
    real_ns,
    real_sleep,
)
from steadyframe.replay.tape import USER_EVENTS, BeatKind, Tape
from steadyframe.toolkits.pygame_polling import IDLE_ROUND

FREE_SLEEPS = 8


@dataclass
class Outcome:
    """What a replay tells the process that started it. The lists have an item for each turn."""

    pictures: list[tuple[int, ...]] = field(default_factory=list)
    work_ns: list[int] = field(default_factory=list)
    delay_ns: list[int] = field(default_factory=list)
    """Sleeps in a turn that a `Clock` or a `Loop` paces anyway."""
    facts: dict[str, str] = field(default_factory=dict)
    """It has "ended" unless the process was cut off."""

    @classmethod
    def load(cls, path: Path) -> Self:
        outcome = cls()
        for line in path.read_bytes().split(b"\n")[:-1] if path.exists() else ():
            first, second, *third = json.loads(line)
            if third:
                outcome.pictures.append(tuple(third[0]))
                outcome.work_ns.append(first)
                outcome.delay_ns.append(second)
            else:
                outcome.facts.setdefault(first, second)
        return outcome


@dataclass(frozen=True)
class Manner:
    """How to replay."""

    checks_pictures: bool = True
    is_watched: bool = False
    photograph: tuple[int, int, str] | None = None
    """The turn and the picture in it to save, and where. The replay ends there."""


class Host(Protocol):
    """The process in which a replay runs, with its recorder if it has one."""

    def skip(self, ns: int) -> None:
        """Count this much more time in the present frame."""

    def aside(self) -> AbstractContextManager[None]:
        """What is done inside is no work of the game's."""

    def overhead_ns(self) -> int:
        """All that the recorder has taken off the frames so far, as its own."""

    def progressed(self) -> None: ...

    def end(self, status: int) -> NoReturn: ...


class Playback(Deck):
    is_replay = True

    def __init__(
        self,
        tape: Tape,
        manner: Manner,
        outcome_path: Path,
        host: Host,
    ) -> None:
        super().__init__(tape.header, LONGEST_STRIDE if STRIDE_FACT in tape.facts else 1)
        self.manner = manner
        self.arrived: list[Any] = []
        # Line by line, so that a crash or a hang loses nothing.
        self._outcome = outcome_path.open("wb", buffering=0)
        self._host = host
        self._skipped = self._turn_number = self._polled_ns = 0
        self._turns = tape.turns()
        self._answers: dict[str, list[list[Any]]] = {}
        self._asked: dict[str, Iterator[Any]] = {}
        self._turn_ends = self._spin_reads = self._overrun_from = 0
        self._origin = self._working_since = real_ns()
        self._load_turn()

    def counted_ns(self) -> int:
        """The time, had every wait been waited."""
        return real_ns() + self._skipped - self._host.overhead_ns()

    def count_wait(self, ns: int) -> None:
        self._skipped += ns
        self._host.skip(ns)

    def count_delay(self, seconds: float) -> None:
        self._delay_ns += round(seconds * SECOND)

    def mark_paced(self) -> None:
        self._is_paced = True

    def answer(self, question: str, really: Callable[[], Any], default: Any = None) -> Any:
        if (runs := self._answers.get(question)) is None:
            return default
        if not self.is_game_thread():
            return from_tape(runs[-1][1])
        if question not in self._asked:
            given = (repeat(value, min(times, 2**31 - 1)) for times, value in runs)
            self._asked[question] = chain.from_iterable(given)
        return from_tape(next(self._asked[question], runs[-1][1]))

    def note(self, name: str, value: str) -> None:
        self._tell(name, value)

    def refuse(self, reason: str) -> NoReturn:
        self.note("refused", reason)
        self.close()
        self._host.end(0)

    def close(self) -> None:
        if self.thread is not None:
            self.thread = None
            self._stop_working()
            self._book_turn()
            self.note("ended", "yes")

    def _read_in_spin(self) -> int:
        if spins := self._beats["spin"]:
            self._spin_reads += 1
            if self._spin_reads >= spins[0][2]:
                self._spin_reads = 0
                self._move_to(spins.popleft()[1])
            return self.now
        # The play did not spin here, or not for so long. Only the spin itself sees this time.
        self._overrun_from = self._overrun_from or real_ns()
        return self.now + self._ahead + (real_ns() - self._overrun_from) // MICROSECOND

    def _end_spin(self) -> None:
        self._spin_reads = self._overrun_from = 0

    def _wait(self, kind: BeatKind, really: Callable[[], object], seconds: float | None) -> int:
        self._stop_working()
        if kind == "sleep" and not self._beats[kind]:
            self._sleep_untaped(seconds)
        began, ended = self._take(kind)
        self._is_paced |= kind == "tick"
        self._resume_working()
        self.count_wait((ended - began) * MICROSECOND if seconds is None else int(seconds * SECOND))
        return began

    def _sleep_untaped(self, seconds: float | None) -> None:
        """One that repeats is waiting for the clock or for a thread, and must get there."""
        self._untaped_sleeps += 1
        if self._untaped_sleeps > FREE_SLEEPS:
            with self._host.aside():
                real_sleep(SPIN_PAUSE)
            self._ahead += round((seconds or SPIN_PAUSE) * SECOND) // MICROSECOND

    def _present(self, picture: Picture | None) -> None:
        self._stop_working()
        photograph = self.manner.photograph
        if photograph and (self._turn_number, len(self._shown)) == (photograph[0], photograph[1]):
            if picture:
                picture.save(photograph[2])
            self._finish()
        checksum = 0
        if picture and self.manner.checks_pictures:
            with self._host.aside():
                checksum = picture.checksum()
        self._shown.append(checksum)
        self._take("present")
        self._resume_working()

    def _take(self, kind: BeatKind) -> tuple[int, int]:
        """A wait that the play did not have takes no time."""
        if not self._beats[kind]:
            return self.now, self.now
        began, ended, _ = self._beats[kind].popleft()
        self._move_to(ended)
        if self.manner.is_watched:
            with self._host.aside():
                real_sleep(max(0, self._origin + ended * MICROSECOND - real_ns()) / SECOND)
        return began, ended

    def _next_turn(self) -> None:
        self._stop_working()
        self._load_turn(books_last=True)
        self._host.progressed()
        self._resume_working()

    def _load_turn(self, *, books_last: bool = False) -> None:
        turn = next(self._turns, None)
        if turn is None:
            self._finish()
        if books_last:
            self._book_turn()
        # Waits that the game no longer makes still pass.
        self._move_to(now := self._turn_ends)
        self._beats: defaultdict[str, deque[tuple[int, int, int]]] = defaultdict(deque)
        for beat in turn.beats:
            began = now + beat.worked
            now = began + beat.waited
            self._beats[beat.kind].append((began, now, beat.reads))
        self._turn_ends = now
        self.arrived += turn.events
        self._has_input = any(event[0] < USER_EVENTS for event in turn.events)
        self.state |= turn.state
        self._answers |= turn.answers
        self._asked.clear()
        self._shown: list[int] = []
        self._work_ns = self._delay_ns = self._untaped_sleeps = 0
        self._is_paced = False

    def _book_turn(self) -> None:
        self._tell(self._work_of_turn(), self._delay_ns if self._is_paced else 0, self._shown)
        self._turn_number += 1

    def _work_of_turn(self) -> int:
        """Turns that only ask for events are held back, until it is seen how the asking ends. If
        the player's input ends it, the game was waiting."""
        if self._spin_looks and not self._shown and self._work_ns < self._looks * IDLE_ROUND:
            self._polled_ns += self._work_ns
            return 0
        if not self._shown:
            return self._work_ns
        polled, self._polled_ns = self._polled_ns, 0
        return self._work_ns + (0 if self._has_input else polled)

    def _tell(self, *values: object) -> None:
        self._outcome.write(json.dumps(values).encode() + b"\n")

    def _stop_working(self) -> None:
        now = real_ns()
        self._work_ns += now - self._working_since
        self._working_since = now

    def _resume_working(self) -> None:
        self._working_since = real_ns()

    def _finish(self) -> NoReturn:
        self.close()
        self._host.end(0)
