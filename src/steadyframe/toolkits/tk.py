"""Tk and turtle: `after` callbacks, or else a hand-written loop around `update()`."""

import sys
from _thread import start_new_thread
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import current_thread, get_ident, main_thread
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from steadyframe.capture.model import CANVAS_ITEMS, Fact
from steadyframe.core.clock import MILLISECOND, SECOND, SYSTEM_CLOCK
from steadyframe.recording.frames import Doing, Track
from steadyframe.toolkits.description import Call, Toolkit
from steadyframe.toolkits.patching import AnyFunction, Hooks
from steadyframe.toolkits.timers import PAUSE, OneShots

# Counting a canvas's items takes time too, so it is done seldom, and only after a heavy frame.
COUNT_EVERY, HEAVY_WORK = 2 * SECOND, 10 * MILLISECOND


def ask_to_quit() -> bool:
    root = getattr(sys.modules.get("tkinter"), "_default_root", None)
    if root is not None:
        root.quit()  # Only sets a flag, so it is safe from any thread.
        if get_ident() != main_thread().ident:
            start_new_thread(_wake, (root,))  # The call waits for as long as Tk is busy.
    return root is not None


def _wake(root: Any) -> None:
    """An idle main loop sees the flag only after its next event."""
    with suppress(Exception):  # It has ended already.
        root.tk.call("after", "info")


def _moving_turtle(caller: FrameType | None) -> int | None:
    """Until `tracer(0)`, a turtle shows the screen and waits a little after each of its moves."""
    outer = None if caller is None else caller.f_back
    if outer is None or outer.f_code.co_qualname != "RawTurtle._update":
        return None
    turtle = outer.f_locals["self"]
    return id(turtle) if turtle.screen.tracer() == 1 else None


def _hook(hooks: Hooks, tkinter: Any) -> None:
    from steadyframe.hosts.tk import TkTimer

    one_shots = OneShots(hooks.recorder)
    updates = Track("update", "tkinter")
    # For each running callback, when it first called `update`.
    first_updates: list[int | None] = []
    count_items = _watch_canvases(hooks, tkinter)

    def arming(original: AnyFunction) -> AnyFunction:
        sleep = hooks.timed(original, Doing("sleep", "after"))
        show_move = hooks.timed(original, Doing("present", "after"))

        def after(widget: Any, ms: Any, func: Any = None, *args: Any, **kwargs: Any) -> Any:
            if func is None:
                return (show_move if _moving_turtle(sys._getframe().f_back) else sleep)(widget, ms)
            frames, delay_ms = None, int(ms) if str(ms).isdigit() else 0
            if current_thread() is main_thread():
                frames = one_shots.armed(func, delay_ms, partial(TkTimer, widget), id(widget.tk))
            if frames is None:
                return original(widget, ms, func, *args, **kwargs)

            def callback(*args: Any, **kwargs: Any) -> None:
                frames.fired(delay_ms)
                count_items(frames.track)
                first_updates.append(None)
                try:
                    func(*args, **kwargs)
                except BaseException as error:
                    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                    hooks.recorder.callback_failed(frames.track, error)
                    raise
                finally:
                    first_updates.pop()
                    with suppress(tkinter.TclError):
                        frames.rest_after_painting()

            callback.__name__ = getattr(func, "__name__", type(func).__name__)
            return original(widget, ms, callback, *args, **kwargs)

        return after

    def updating(original: AnyFunction) -> AnyFunction:
        timed = hooks.timed(original, Doing("present", "update"))

        def update(widget: Any) -> None:
            timed(widget)
            # A timer's frame may update as it draws. One that keeps on doing so is a loop itself.
            if first_updates:
                now = SYSTEM_CLOCK.now_ns()
                first_updates[-1] = first = first_updates[-1] or now
                if now - first <= PAUSE:
                    return
            caller = sys._getframe().f_back
            hooks.recorder.presented(updates, caller, _moving_turtle(caller))
            count_items(updates)

        return update

    hooks.wrap(tkinter.Misc, "after", arming)
    hooks.wrap(tkinter.Misc, "update", updating)


def _watch_canvases(hooks: Hooks, tkinter: Any) -> Callable[[Track], None]:
    """Returns what to call as a frame begins."""
    canvases: WeakSet[Any] = WeakSet()
    counted_at: WeakKeyDictionary[Track, int] = WeakKeyDictionary()

    def constructing(original: AnyFunction) -> AnyFunction:
        def initialise(canvas: Any, *args: Any, **kwargs: Any) -> None:
            original(canvas, *args, **kwargs)
            canvases.add(canvas)

        return initialise

    def items() -> Iterator[tuple[str, int]]:
        total = 0
        for canvas in list(canvases) if current_thread() is main_thread() else ():
            with suppress(tkinter.TclError):  # It has been destroyed.
                total += int(canvas.tk.eval(f"llength [{{{canvas}}} find all]"))
        yield CANVAS_ITEMS, total

    def count_items(track: Track) -> None:
        frame, last = track.frame, track.previous
        if frame is None or last is None or (last.work or 0) < HEAVY_WORK:
            return
        if track not in counted_at or frame.start - counted_at[track] >= COUNT_EVERY:
            counted_at[track] = frame.start
            frame.facts += [Fact("size", 0, size, name) for name, size in items()]

    hooks.wrap(tkinter.Canvas, "__init__", constructing)
    hooks.recorder.probes.gauges.append(items)
    return count_items


TOOLKIT = Toolkit(
    frames="a repeating Tk or turtle timer, and Tk's update()",
    calls=(
        Call("tkinter", "Misc.wait_window", "input"),
        Call("tkinter", "Misc.wait_variable", "input"),
        Call("tkinter.commondialog", "Dialog.show", "input"),
    ),
    main_loops=(
        ("Misc.mainloop", "tkinter/__init__.py"),
        ("mainloop", "tkinter/__init__.py"),
        ("TurtleScreenBase.mainloop", "turtle.py"),
    ),
    hooks={"tkinter": _hook},
    ask_to_quit=ask_to_quit,
)
