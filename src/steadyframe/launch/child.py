"""The game's process under `run`: it notes facts, and leaves the decisions to its parent."""

import atexit
import os
import sys
import threading
from functools import partial
from pathlib import Path

from steadyframe.capture.writer import CaptureWriter
from steadyframe.launch import long_operations
from steadyframe.launch.attendant import Attendant
from steadyframe.launch.hooking import install
from steadyframe.launch.plan import Board, Plan
from steadyframe.launch.program import main_folder
from steadyframe.recording.endings import TimeIsUp, TimeIsUpInterrupt, ending_by
from steadyframe.recording.recorder import Recorder
from steadyframe.recording.unwritten import Unwritten
from steadyframe.toolkits.patching import AnyFunction, exiting_after


def main(folder: str) -> None:
    plan, board, process = Plan.load(Path(folder)), Board(Path(folder)), os.getpid()
    taped = None
    if plan.taping or plan.replay:
        from steadyframe.launch.taped_child import TapedChild

        taped = TapedChild(plan, board, folder)
        if plan.capture is None:
            return taped.run()
    assert plan.capture is not None
    writer = CaptureWriter(Path(plan.capture), "ab")
    recorder = Recorder(writer, partial(main_folder, Path.cwd()), dense=plan.dense)
    recorder.unwritten = Unwritten(board.unwritten_file)
    hooks = install(recorder, plan, board)
    hooks.wrap(threading, "excepthook", partial(_noting_thread_errors, recorder))
    thread = recorder.follow_this_thread()
    thread.starting_since = board.started
    long_operations.allow_dumps(board, thread)
    attendant = Attendant(board, recorder, writer)
    if taped is not None:
        taped.recorder, taped.before_ending = recorder, attendant.finish

    @atexit.register  # Registered before the game's own, so it runs after them.
    def finish() -> None:
        if os.getpid() == process:
            attendant.finish()
            hooks.remove()

    hooks.wrap(os, "_exit", partial(exiting_after, finish))

    try:
        (taped or plan.program).run()
    except BaseException as error:
        if os.getpid() == process:
            board.report("exception", ending_by(error, recorder.table))
        raise
    finally:
        # The game may go on in its other threads and its own exit handlers.
        board.main_thread_done |= os.getpid() == process


def _noting_thread_errors(recorder: Recorder, report: AnyFunction) -> AnyFunction:
    def excepthook(failure: threading.ExceptHookArgs) -> None:
        if (thread := recorder.this_thread()) and failure.exc_value is not None:
            recorder.callback_failed(thread.tracker.current, failure.exc_value)
        # Python is quiet about `SystemExit`, but not about its subclasses.
        is_ours = issubclass(failure.exc_type, TimeIsUp | TimeIsUpInterrupt)
        if not is_ours and sys.stderr is not None:
            report(failure)

    return excepthook
