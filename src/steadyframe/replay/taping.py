"""The deck while the game is played: it notes what the outside says."""

import _thread
import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

from steadyframe.core.clock import MICROSECOND
from steadyframe.replay.deck import STRIDE_FACT, Deck, Picture, real_ns
from steadyframe.replay.tape import (
    Beat,
    BeatKind,
    Fact,
    Header,
    Record,
    TapeError,
    TapeWriter,
    Turn,
)

FLUSH_EVERY_US = 250_000
# In a spin the clock moves in steps that grow, so that a long one makes few beats.
SHORTEST_STEP_US, LONGEST_STEP_US, STEP_SHARE = 50, 1000, 8


class Taping(Deck):
    is_replay = False

    def __init__(self, writer: TapeWriter, header: Header, end: Callable[[int], NoReturn]) -> None:
        super().__init__(header)
        self._end = end
        self._origin = real_ns()
        self._turn = Turn()
        self._last_answers: dict[str, list[list[Any]]] = {}
        self._noted: set[str] = set()
        self._is_ticking = False
        self._spin_reads = self._spin_began = 0
        self._writer: TapeWriter | None = writer
        self._writing = _thread.RLock()
        self._summer = Summer()
        self._unsummed: deque[Turn] = deque()
        self._flushed_at = 0
        self._process = os.getpid()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "thread", None))
        self.note(STRIDE_FACT, "strides")

    def real_now(self) -> int:
        return (real_ns() - self._origin) // MICROSECOND

    def keep(self, record: Record) -> None:
        self._write(record)
        self._flush()

    def keep_input(self, events: list[Any], state: dict[str, Any]) -> None:
        self._turn.events += events
        self._turn.state |= {k: value for k, value in state.items() if self.state.get(k) != value}
        self.state |= state

    def answer(self, question: str, really: Callable[[], Any], default: Any = None) -> Any:
        value = really()
        if self.is_game_thread():
            runs = self._turn.answers.setdefault(question, [])
            if runs and runs[-1][1] == value:
                runs[-1][0] += 1
            else:
                runs.append([1, value])
        return value

    def note(self, name: str, value: str) -> None:
        if name not in self._noted:
            self._noted.add(name)
            self.keep(Fact(name, value))

    def refuse(self, reason: str) -> NoReturn:
        self.note("refused", reason)
        self.close()
        self._end(2)

    def close(self) -> None:
        if self.thread is not None and os.getpid() == self._process:
            self._turn_over()
            self.thread = None
            self._write_turns(waits=True)
            self._use(TapeWriter.close)
            self._writer = None

    def _read_in_spin(self) -> int:
        self._spin_began = self._spin_began or self.now or 1
        self._spin_reads += 1
        step = (self.now - self._spin_began) // STEP_SHARE
        now = self.real_now()
        if now - self.now >= min(max(step, SHORTEST_STEP_US), LONGEST_STEP_US):
            self._beat("spin", now, now, self._spin_reads)
            self._spin_reads = 0
        return self.now

    def _end_spin(self) -> None:
        if self._spin_reads:
            self._beat("spin", self.now, self.now, self._spin_reads)
        self._spin_reads = self._spin_began = 0

    def _wait(self, kind: BeatKind, really: Callable[[], object], seconds: float | None) -> int:
        began = self.real_now()
        really()
        self._beat(kind, began, self.real_now())
        return began

    def _present(self, picture: Picture | None) -> None:
        self._summer.add(picture.copy() if picture else int)
        self._turn.pictures.append(0)
        # A game with no `Clock` reads the time after presenting, to learn how long to sleep.
        if not self._is_ticking:
            now = self.real_now()
            self._beat("present", now, now)

    def _beat(self, kind: BeatKind, began: int, ended: int, reads: int = 0) -> None:
        self._turn.beats.append(Beat(kind, began - self.now, ended - began, reads))
        self._move_to(ended)

    def _next_turn(self) -> None:
        turn, self._turn = self._turn, Turn()
        self._is_ticking = any(beat.kind in ("tick", "uncapped") for beat in turn.beats)
        last = self._last_answers
        turn.answers = {key: runs for key, runs in turn.answers.items() if last.get(key) != runs}
        last |= turn.answers
        self._unsummed.append(turn)
        self._write_turns(waits=False)
        if self.now - self._flushed_at >= FLUSH_EVERY_US:
            self._flush()

    def _write_turns(self, *, waits: bool) -> None:
        turns = self._unsummed
        while turns and (waits or len(turns[0].pictures) <= self._summer.ready()):
            turn = turns.popleft()
            turn.pictures = [self._summer.take() for _ in turn.pictures]
            self._write(turn)

    def _write(self, record: Record) -> None:
        self._use(lambda writer: writer.write(record))

    def _flush(self) -> None:
        self._flushed_at = self.now
        self._use(TapeWriter.flush)

    def _use(self, action: Callable[[TapeWriter], None]) -> None:
        with self._writing:
            if self._writer is None or os.getpid() != self._process:
                return
            try:
                action(self._writer)
            except (OSError, TapeError) as error:
                with suppress(OSError):
                    self._writer.flush()
                self._writer = None
                print(f"steadyframe: taping has stopped: {error}", file=sys.stderr)


class Summer:
    """Sums pictures on a thread of its own, mostly while the game waits."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], int]] = SimpleQueue()
        self._sums: SimpleQueue[int] = SimpleQueue()
        self.add, self.take, self.ready = self._jobs.put, self._sums.get, self._sums.qsize
        # Not a `threading.Thread`, which the game would see among its own.
        _thread.start_new_thread(self._work, ())

    def _work(self) -> None:
        """It makes no container, since that could start a collection on this thread."""
        while True:
            self._sums.put(self._jobs.get()())
