"""pygame: `Clock.tick`, or else presenting."""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import local
from typing import Any

from steadyframe.core.clock import SECOND, SYSTEM_CLOCK
from steadyframe.recording.frames import Doing, Track
from steadyframe.toolkits import pygame_images
from steadyframe.toolkits.description import Call, Toolkit
from steadyframe.toolkits.patching import AnyFunction, Hooks
from steadyframe.toolkits.pygame_polling import Polling


def ask_to_quit() -> bool:
    pygame = sys.modules.get("pygame")
    if pygame is not None:
        with suppress(pygame.error):  # Not initialised.
            pygame.event.post(pygame.event.Event(pygame.QUIT))
            return True
    return False


def _hook(hooks: Hooks, pygame: Any) -> None:
    pygame_images.hook(hooks, pygame)

    def vsync() -> bool:
        # Only pygame-ce can tell.
        can_tell = hasattr(pygame.display, "is_vsync") and pygame.display.get_surface() is not None
        return can_tell and bool(pygame.display.is_vsync())

    display = Track("present", "pygame.display")
    polling = Polling(display, pygame.USEREVENT)
    for name in ("get", "poll"):
        hooks.wrap(pygame.event, name, polling.watching)
        hooks.time_call(pygame.event, name, "events", f"pygame.event.{name}")

    def presenting(name: str, original: AnyFunction) -> AnyFunction:
        timed = hooks.timed(original, Doing("present", f"pygame.display.{name}"))

        def present(*args: Any, **kwargs: Any) -> Any:
            result = timed(*args, **kwargs)
            display.vsync = vsync()
            if thread := hooks.recorder.this_thread():
                polling.excuse_waits(thread.tracker)
            hooks.recorder.presented(display, sys._getframe().f_back)
            return result

        return present

    for name in ("flip", "update"):
        hooks.wrap(pygame.display, name, partial(presenting, name))

    clock = _clock_class(hooks, pygame.time.Clock, vsync)
    hooks.replace(pygame.time, "Clock", clock)
    if hasattr(pygame, "Clock"):
        hooks.replace(pygame, "Clock", clock)
    if hasattr(pygame, "Window"):
        window = _presenting_class(hooks, pygame.Window, "flip")
        hooks.replace(pygame, "Window", window)
        hooks.replace(pygame.window, "Window", window)


def _hook_renderer(hooks: Hooks, video: Any) -> None:
    hooks.replace(video, "Renderer", _presenting_class(hooks, video.Renderer, "present"))


def _presenting_class(hooks: Hooks, base: type, method: str) -> type:
    """pygame's classes are written in C and cannot be patched, so the game gets a subclass."""
    name = base.__name__

    # By id, since pygame's other modules check that the class has not grown.
    tracks: defaultdict[int, Track] = defaultdict(partial(Track, "present", f"pygame {name}"))
    timed = hooks.timed(getattr(base, method), Doing("present", f"{name}.{method}"))

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        base.__init__(self, *args, **kwargs)  # type: ignore[misc]
        tracks.pop(id(self), None)
        tracks[id(self)].vsync = bool(kwargs.get("vsync") or kwargs.get("opengl"))

    def present(self: Any) -> None:
        timed(self)
        hooks.recorder.presented(tracks[id(self)], sys._getframe().f_back)

    members = {method: present, "__init__": initialise, "__module__": base.__module__}
    return type(name, (base,), {**members, "__slots__": ()})


def _clock_class(hooks: Hooks, original: Any, vsync: Callable[[], bool]) -> type:
    recorder = hooks.recorder

    class Ticking(local):
        """All of a thread's clocks mark the frames of one track, since the player sees one."""

        def __init__(self) -> None:
            self.track = Track("clock", "")
            self.period = 0.0
            self.last_clock_was_new = True
            self.pacer: object = None
            """The clock that ended the last frame."""

        def is_stopwatch(self, clock: object) -> bool:
            """Of an uncapped clock, such as a sprite's own. A menu's would present again."""
            frame, previous = self.track.frame, self.track.previous
            if clock is self.pacer or frame is None or previous is None or not previous.presents:
                return False
            return frame.presents <= (1 if previous.period else 0)

    ticking = Ticking()

    class Clock:
        """pygame's own cannot be subclassed, so this holds one."""

        def __init__(self) -> None:
            self._clock = original()
            self._is_new = True

        def tick(self, framerate: float = 0) -> Any:
            return self._observe(self._clock.tick, framerate)

        def tick_busy_loop(self, framerate: float = 0) -> Any:
            return self._observe(self._clock.tick_busy_loop, framerate)

        def get_fps(self) -> Any:
            return self._clock.get_fps()

        def get_time(self) -> Any:
            return self._clock.get_time()

        def get_rawtime(self) -> Any:
            return self._clock.get_rawtime()

        def __getattr__(self, name: str) -> Any:
            return getattr(object.__getattribute__(self, "_clock"), name)

        def __repr__(self) -> str:
            return repr(self._clock)

        def _observe(self, tick: AnyFunction, framerate: float) -> Any:
            track, caller, capped = ticking.track, sys._getframe(2), framerate > 0
            if not capped and ticking.is_stopwatch(self):
                return tick(framerate)
            # The time from one loop's clock to the next one's is no frame, but a game may also
            # make a new clock for every frame.
            begins_loop = self._is_new and not ticking.last_clock_was_new
            ticking.last_clock_was_new, self._is_new = self._is_new, False
            ticking.period = max(ticking.period, SECOND / float(framerate) if capped else 0)
            if not recorder.ends_frame(track, caller, capped=capped) and not begins_loop:
                return hooks.timed(tick, Doing("wait", "Clock.tick"))(framerate)
            ticking.pacer = self
            track.name = track.name or recorder.table.describe(caller.f_code)
            track.vsync = vsync()
            recorder.end_work(track, SYSTEM_CLOCK.now_ns())
            # With no frame of its own, it is a wait within the frame of a better source.
            waiting = tick if track.frame else hooks.timed(tick, Doing("wait", "Clock.tick"))
            elapsed = waiting(framerate)
            period, ticking.period = ticking.period, 0.0
            recorder.start_frame(track, SYSTEM_CLOCK.now_ns(), period, counts=not begins_loop)
            return elapsed

    Clock.__module__, Clock.__qualname__ = original.__module__, "Clock"
    return Clock


TOOLKIT = Toolkit(
    frames="pygame's Clock.tick, flip, update, Window and Renderer",
    calls=(
        Call("pygame", "event.peek", "events"),
        Call("pygame", "event.pump", "pump"),
        Call("pygame", "event.wait", "input"),
        Call("pygame", "time.wait", "sleep"),
        Call("pygame", "time.delay", "sleep"),
    ),
    hooks={"pygame": _hook, "pygame._sdl2.video": _hook_renderer},
    ask_to_quit=ask_to_quit,
)
