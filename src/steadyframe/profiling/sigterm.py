"""Closes the capture when SIGTERM is about to end the process, and changes nothing else."""

import signal
import sys
import threading
from collections.abc import Callable


class SigtermGuard:
    def __init__(self, before_dying: Callable[[], None]) -> None:
        self.before_dying = before_dying

    def install(self) -> None:
        """Does nothing if the game or a library handles the signal: it then exits in order."""
        if _may_handle_signals() and not _is_handled():
            signal.signal(signal.SIGTERM, self._die)

    def remove(self) -> None:
        if _may_handle_signals() and signal.getsignal(signal.SIGTERM) == self._die:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _die(self, number: int, frame: object) -> None:
        try:
            self.before_dying()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)


def _may_handle_signals() -> bool:
    # Windows and browsers end a process without sending it anything.
    sends_sigterm = sys.platform not in ("win32", "emscripten")
    return sends_sigterm and threading.current_thread() is threading.main_thread()


def _is_handled() -> bool:
    # `signal.getsignal` does not know of handlers set from C, and SDL sets one that posts QUIT.
    import ctypes

    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)
    return prototype(("PyOS_getsig", ctypes.pythonapi))(signal.SIGTERM) is not None
