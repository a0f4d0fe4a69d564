"""The game's process under a tape: joins the stand-ins to the recorder and to the parent."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from steadyframe.core.clock import SYSTEM_CLOCK
from steadyframe.launch.leaving import flush_output
from steadyframe.launch.plan import Board, Plan
from steadyframe.recording.frames import OWN
from steadyframe.recording.recorder import Recorder
from steadyframe.replay import standins
from steadyframe.replay.files.places import Places
from steadyframe.replay.playback import Manner
from steadyframe.replay.tape import Header, read_tape


class TapedChild:
    """Make it before the recorder's hooks, so that they lie on top of the stand-ins."""

    def __init__(self, plan: Plan, board: Board, folder: str) -> None:
        self.recorder: Recorder | None = None
        self.before_ending: Callable[[], None] = lambda: None
        self._board, self._program = board, plan.program
        self._moved: list[str] = []
        ours = [folder, *filter(None, [plan.capture])]
        if (taping := plan.taping) is not None:
            places = Places([taping.folder], ours)
            header = Header(*taping.header)
            self._standins = standins.for_taping(Path(taping.tape), header, places, self.end)
        elif (replay := plan.replay) is not None:
            tape = read_tape(Path(replay.tape))
            for place in replay.from_disk:
                del tape.files[place]
            manner = Manner(replay.checks_pictures, replay.is_watched, replay.photograph)
            places = Places(replay.folders, [*ours, replay.scratch])
            self._moved = replay.moved
            sys.path[1:] = map(self._in_this_version, sys.path[1:])
            self._standins = standins.for_replay(tape, manner, places, Path(replay.scratch), self)
        atexit.register(self._standins.close)

    def run(self) -> None:
        try:
            self._program.run()
        except Exception as error:
            self._standins.note("crash", type(error).__name__)
            raise
        finally:
            self._look_for_strays()
            self._standins.main_thread_ended()

    def skip(self, ns: int) -> None:
        if self.recorder and (thread := self.recorder.this_thread()):
            thread.tracker.skip(ns)

    @contextmanager
    def aside(self) -> Iterator[None]:
        thread = self.recorder and self.recorder.this_thread()
        doing = thread and thread.tracker.switch(OWN, SYSTEM_CLOCK.now_ns())
        try:
            yield
        finally:
            if thread and doing:
                thread.tracker.switch(doing, SYSTEM_CLOCK.now_ns())

    def overhead_ns(self) -> int:
        if self.recorder is None or (thread := self.recorder.this_thread()) is None:
            return 0
        return self.recorder.probes.excused_ns + thread.tracker.own_time

    def progressed(self) -> None:
        self._board.progress += 1

    def end(self, status: int) -> NoReturn:
        self._look_for_strays()
        self.before_ending()
        flush_output()
        os._exit(status)

    def _in_this_version(self, entry: str) -> str:
        """An editable install points at the working tree, whichever version is replayed."""
        if not self._is_stray(entry):
            return entry
        return os.path.join(
            self._moved[1], os.path.relpath(os.path.realpath(entry), self._moved[0])
        )

    def _is_stray(self, name: str) -> bool:
        if not self._moved or "-packages" in name:
            return False
        path, (working_tree, this_version) = Path(name).resolve(), self._moved
        elsewhere = this_version, Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()
        return path.is_relative_to(working_tree) and not any(
            path.is_relative_to(each) and not Path(working_tree).is_relative_to(each)
            for each in elsewhere
        )

    def _look_for_strays(self) -> None:
        for name, module in list(sys.modules.items()) if self._moved else ():
            file = getattr(module, "__dict__", {}).get("__file__")
            if file and not name.startswith("steadyframe") and self._is_stray(file):
                self._standins.note("stray", name)
