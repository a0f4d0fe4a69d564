"""Starts the game as a child. The parent owns the deadline, the signals and how the run ended."""

import math
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from steadyframe.capture.model import Ending
from steadyframe.core.clock import SECOND, SYSTEM_CLOCK
from steadyframe.launch.endings import Seen, ending_of
from steadyframe.launch.long_operations import Dumper
from steadyframe.launch.plan import Board, Plan
from steadyframe.launch.saving import add_last_frames
from steadyframe.launch.tether import OTHER_SIGNALS, Tether, signals_to_relay

BOOT = Path(__file__).with_name("boot.py")
# All in seconds.
LOOK_EVERY = 0.01
MENTION_NO_FRAMES, GIVE_UP_ON_FRAMES = 5, 30
# After the deadline, or a signal to end.
TIME_TO_SAVE, TIME_TO_UNSTICK, TIME_TO_HEED_A_SIGNAL = 30, 10, 3
# With no heartbeat for this long, one operation is keeping the GIL.
SILENCE = 1.2
TIME_TO_REPORT = 0.5


class Outcome(NamedTuple):
    ending: Ending
    status: int
    """As `subprocess` gives it. It is 1 for a game that had to be killed as hung."""
    saw_frames: bool
    recording_failed: bool
    gave_up: bool
    """There was a deadline, but no first frame to count it from."""
    folder: Path | None
    """Where the game's own code is."""
    refusal: str | None = None
    """Why the game's process could not do as the plan asked."""


def watch(
    plan: Plan,
    seconds: float | None,
    warn: Callable[[str], None],
    *,
    environment: dict[str, str] | None = None,
    start_in: Path | None = None,
    streams: tuple[int | None, int | None] = (None, None),
    patience: float = math.inf,
) -> Outcome:
    """Run the game to its end. The capture is left without its last line.

    `streams` take its output and its errors. A replay has hung once it has made no progress for
    `patience` seconds.
    """
    with tempfile.TemporaryDirectory(prefix="steadyframe-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        plan.save(folder)
        board, signals = Board(folder), list[int]()
        handlers = {number: signal.getsignal(number) for number in signals_to_relay()}
        # As under `nohup`. The game starts out ignoring these too, but may choose to handle them.
        ignored = {number for number, handler in handlers.items() if handler == signal.SIG_IGN}
        _collect(handlers.keys() - ignored, signals)
        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        board.started = SYSTEM_CLOCK.now_ns()
        command = [sys.executable, *flags, str(BOOT), name]
        game = subprocess.Popen(
            command,
            close_fds=False,
            env=environment,
            cwd=start_in,
            stdout=streams[0],
            stderr=streams[1],
        )
        try:
            _collect(ignored, signals)
            tether = Tether(game.pid, folder)
            try:
                seen = _Watcher(game, board, tether, signals, ignored, seconds, warn).until_it_ends(
                    patience
                )
            finally:
                tether.release()
            if plan.capture is not None and not (board.exiting or board.asked_to_quit):
                add_last_frames(Path(plan.capture), board.unwritten_file)
            reports = board.reports()
            ending = ending_of(seen, board, reports)
            root = Path(reports["files"][0]) if "files" in reports else None
            refusal = reports.get("refusal")
            status = ending.status or int(ending.kind == "hung")
            saw_frames, failed = bool(board.first_frame), bool(board.recording_failed)
            return Outcome(ending, status, saw_frames, failed, seen.gave_up, root, refusal)
        finally:
            game.kill()
            board.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _collect(numbers: set[int], signals: list[int]) -> None:
    for number in numbers:
        signal.signal(number, lambda number, _: signals.append(number))


class _Watcher:
    def __init__(
        self,
        game: "subprocess.Popen[bytes]",
        board: Board,
        tether: Tether,
        signals: list[int],
        ignored: set[int],
        seconds: float | None,
        warn: Callable[[str], None],
    ) -> None:
        self._game, self._board, self._tether = game, board, tether
        self._signals, self._seconds, self._warn = signals, seconds, warn
        self._ignored = ignored
        self._dumper = Dumper(board, game.pid)
        self._seen = Seen()
        # Seconds of our own running, so that a suspend or a Ctrl-Z uses up nobody's patience.
        self._now = 0.0
        self._since: dict[str, float] = {}
        self._heartbeat = 0

    def until_it_ends(self, patience: float) -> Seen:
        last, progress = time.perf_counter(), 0
        while self._game.poll() is None:
            self._dumper.watch_for(LOOK_EVERY)
            last, before = time.perf_counter(), last
            self._now += min(last - before, 1.0)
            self._listen_to_heartbeat()
            self._relay_signals()
            is_stalled, progress = progress == self._board.progress, self._board.progress
            if self._is_out_of_time() or self._has_lasted("stalled", is_stalled, patience):
                self._get_report()
                self._seen.killed_by_us = self._game.poll() is None
                self._game.kill()
                self._game.wait()
        self._relay_signals()
        self._seen.status = self._game.returncode
        return self._seen

    def _listen_to_heartbeat(self) -> None:
        board, seen = self._board, self._seen
        is_quiet = board.heartbeat == self._heartbeat != 0 and not board.exiting
        was_silent, self._heartbeat = seen.is_silent, board.heartbeat
        seen.is_silent = self._has_lasted("quiet", is_quiet, SILENCE) and board.first_frame != 0
        if seen.is_silent and not was_silent:
            self._dumper.dump()

    def _relay_signals(self) -> None:
        seen = self._seen
        for number in set(self._signals):
            name = signal.Signals(number).name
            if name not in OTHER_SIGNALS and number not in self._ignored:
                seen.signal = name
                seen.stuck_at_signal = seen.is_silent or bool(self._board.stuck)
                self._since.pop("signalled", None)
                self._get_report()  # The signal may end the game before it writes again.
            if self._game.poll() is None:
                self._tether.relay(number)
            # `timeout` sends one to us and another to the group.
            self._signals[:] = [each for each in self._signals if each != number]

    def _is_out_of_time(self) -> bool:
        board, seen = self._board, self._seen
        if self._seconds is not None and board.first_frame and not board.deadline:
            board.deadline = board.first_frame + round(self._seconds * SECOND)
        if not board.first_frame and self._now > MENTION_NO_FRAMES and "told" not in self._since:
            self._since["told"] = self._now
            self._warn(f"no frames seen after {MENTION_NO_FRAMES} s; still waiting for the first")
        has_deadline = self._seconds is not None
        seen.gave_up = has_deadline and not board.first_frame and self._now > GIVE_UP_ON_FRAMES
        is_stuck = seen.is_silent or bool(board.stuck)
        is_overdue, asked = 0 < board.deadline < SYSTEM_CLOCK.now_ns(), bool(board.asked_to_quit)
        unheeded = self._has_lasted("signalled", bool(seen.signal), TIME_TO_SAVE)
        if unheeded and seen.signal == "SIGINT":
            seen.signal = ""  # The game has a use of its own for Ctrl-C.
        return any(
            [
                seen.gave_up,
                self._has_lasted("overdue", is_overdue and not asked, TIME_TO_UNSTICK),
                self._has_lasted("asked", asked, TIME_TO_SAVE),
                self._has_lasted(
                    "idle", asked and board.waits_for_input != 0, TIME_TO_HEED_A_SIGNAL
                ),
                self._has_lasted("deaf", bool(seen.signal) and is_stuck, TIME_TO_HEED_A_SIGNAL),
                unheeded and bool(seen.signal),
            ]
        )

    def _has_lasted(self, name: str, holds: bool, seconds: float) -> bool:
        if not holds:
            self._since.pop(name, None)
        return holds and self._now - self._since.setdefault(name, self._now) > seconds

    def _get_report(self) -> None:
        board, end = self._board, time.perf_counter() + TIME_TO_REPORT
        board.reports_wanted += 1
        while time.perf_counter() < end and not self._seen.is_silent and self._game.poll() is None:
            if board.reports_made == board.reports_wanted:
                break
            time.sleep(LOOK_EVERY)
