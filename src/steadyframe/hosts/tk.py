"""Tk and turtle."""

import tkinter
from collections.abc import Callable
from contextlib import suppress

from steadyframe.core.frame import Frame
from steadyframe.core.loop import Loop
from steadyframe.hosts.driver import Callback, Driver

__all__ = ["attach"]


def attach(window: tkinter.Misc, loop: Loop, on_frame: Callable[[Frame], object]) -> None:
    """Call `on_frame` from `mainloop()` until the loop stops or the window is destroyed."""
    driver = Driver(TkTimer(window), loop, on_frame)
    # A tag of our own: the game's bindings cannot replace it, and children do not share it.
    tag = f"steadyframe{id(driver)}"
    window.bindtags((tag, *window.bindtags()))
    window.bind_class(tag, "<Destroy>", lambda _event: driver.close())


class TkTimer:
    def __init__(self, widget: tkinter.Misc) -> None:
        self._tk = widget.tk
        self._pending: str | None = None
        self._callback: Callback = self.close
        # One Tcl command for good, where `after` would make and delete one for every call.
        self._command = f"steadyframe{id(self)}"
        root = widget.nametowidget(".")
        self._tk.createcommand(self._command, tkinter.CallWrapper(self._fire, None, root).__call__)

    def call_later(self, seconds: float, callback: Callback) -> None:
        self._arm(round(seconds * 1000), callback)

    def call_when_idle(self, callback: Callback) -> None:
        self._arm("idle", callback)

    def close(self) -> None:
        with suppress(tkinter.TclError):  # The interpreter may have gone first.
            self._cancel()
            self._tk.deletecommand(self._command)

    def _arm(self, when: int | str, callback: Callback) -> None:
        self._cancel()
        self._callback = callback
        self._pending = self._tk.call("after", when, self._command)

    def _cancel(self) -> None:
        if self._pending is not None:
            self._tk.call("after", "cancel", self._pending)
            self._pending = None

    def _fire(self) -> None:
        self._pending = None
        self._callback()
