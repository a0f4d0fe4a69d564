"""Turns the calls that a description names into the recorder's marks."""

import sys
from collections.abc import Hashable
from threading import Event, get_ident
from types import FrameType
from typing import Any

from steadyframe.capture.model import Source
from steadyframe.core.clock import SECOND, SYSTEM_CLOCK
from steadyframe.recording.endings import TimeIsUpInterrupt
from steadyframe.recording.frames import Doing, Track
from steadyframe.recording.recorder import Recorder, harmless
from steadyframe.toolkits.description import Mark, Question
from steadyframe.toolkits.patching import AnyFunction, Hooks

# A frame up to this many periods long was held back by its limiter.
ON_TIME = 1.1

time_is_up = Event()
_interrupted: set[int] = set()


def interrupt_if_time_is_up() -> None:
    """Once on each thread, so that the cleaning up may have a loop of its own."""
    if time_is_up.is_set() and get_ident() not in _interrupted:
        _interrupted.add(get_ident())
        raise TimeIsUpInterrupt


@harmless
def safely(_recorder: Recorder, function: AnyFunction, /, *args: Any, **kwargs: Any) -> Any:
    """None once the recording has ended. A fault ends it, and does not reach the game."""
    return function(*args, **kwargs)


class Frames:
    """One track, for a toolkit that says when the work ends and when the next frame begins."""

    def __init__(self, recorder: Recorder, source: Source, name: str) -> None:
        self.track = Track(source, name)
        self._recorder = recorder
        self._passed: set[Hashable] = set()

    def rest(self, since: int | None = None) -> None:
        self._recorder.end_work(self.track, since or SYSTEM_CLOCK.now_ns())

    def begin(self, fps: float = 0, *, sleep_is_waiting: bool = False) -> None:
        self.rest()
        self._recorder.start_frame(self.track, SYSTEM_CLOCK.now_ns(), SECOND / fps if fps else 0)
        if sleep_is_waiting and self.track.frame is not None:
            self.track.frame.sleep_is_waiting = True

    def called_from(self, caller: FrameType) -> int:
        """Note which of the game's loops is running. Returns a number for the caller's lines."""
        recorder = self._recorder
        found = safely(recorder, lambda: recorder.follow_this_thread().callers.find(caller))
        if found is None:
            return 0
        self.track.scene = found.scene or self.track.scene
        return int(found.stack)

    def went_round(self, place: Hashable) -> bool:
        """A loop may pass several places of interest. It has gone round when one comes again."""
        again = place in self._passed or self.track.frame is None
        if again:
            self._passed.clear()
        self._passed.add(place)
        return again

    def forget_places(self) -> None:
        self._passed.clear()


def marking(hooks: Hooks, mark: Mark, frames: Frames, original: AnyFunction) -> AnyFunction:
    timed, track = hooks.timed(original, Doing("present", mark.name)), frames.track
    track.waits_with_gil = mark.waits_with_gil

    def present(*args: Any, **kwargs: Any) -> Any:
        result = timed(*args, **kwargs)
        track.vsync = bool(safely(hooks.recorder, mark.vsync, *args, **kwargs))
        hooks.recorder.presented(track, sys._getframe().f_back)
        return result

    def present_and_wait(*args: Any, **kwargs: Any) -> Any:
        entered, thread = SYSTEM_CLOCK.now_ns(), hooks.recorder.this_thread()
        usage = None if thread is None else thread.tracker.usage()
        result = timed(*args, **kwargs)
        fps, frame = safely(hooks.recorder, mark.fps, *args, **kwargs) or 0, track.frame
        # The two parts cannot be told apart, but a limiter does not wait in a frame that is late.
        waited = frame is not None and 0 < (SYSTEM_CLOCK.now_ns() - frame.start) * fps < (
            ON_TIME * SECOND
        )
        track.vsync = not waited and bool(safely(hooks.recorder, mark.vsync, *args, **kwargs))
        frames.called_from(sys._getframe())
        frames.rest(entered if waited else None)
        if waited and frame is not None and usage is not None:
            frame.usage_at_rest = usage  # These limiters spin, which is not the game's doing.
        frames.begin(fps)
        return result

    return present if mark.does == "presents" else present_and_wait


def answering(question: Question, original: AnyFunction) -> AnyFunction:
    def ask(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        return question.answer() if time_is_up.is_set() else result

    return ask
