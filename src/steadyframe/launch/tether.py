"""Ties the game to its parent: it gets the parent's signals, once each, and cannot outlive it."""

import os
import signal
import sys
from pathlib import Path

ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
OTHER_SIGNALS = ("SIGUSR1", "SIGUSR2")


def signals_to_relay() -> list[int]:
    names = ENDING_SIGNALS + OTHER_SIGNALS
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


if sys.platform == "win32":
    import ctypes

    class Tether:
        """A job object, which Windows empties when its last owner ends."""

        def __init__(self, process: int, folder: Path) -> None:
            kernel = ctypes.WinDLL("kernel32")
            kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
            job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
            # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two 64-bit times.
            limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
            kill_on_close, let_its_own_children_go = 0x2000, 0x1000
            limits[4] = kill_on_close | let_its_own_children_go
            kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
            set_quota_and_terminate = 0x0101
            game = ctypes.c_void_p(kernel.OpenProcess(set_quota_and_terminate, False, process))
            kernel.AssignProcessToJobObject(job, game)
            kernel.CloseHandle(game)

        def relay(self, number: int) -> None:
            """The console sends Ctrl-C to the game itself."""

        def release(self) -> None:
            pass

else:
    import select
    import subprocess

    ECHO_SECONDS = 0.05
    WITNESS = Path(__file__).with_name("witness.py")

    class Tether:
        """A third process, in the same group. A signal that reaches it too was sent to the whole
        group, as Ctrl-C is, so the game has had it. If the parent is killed, it kills the game."""

        def __init__(self, process: int, folder: Path) -> None:
            self._process = process
            self._heard: set[int] = set()
            numbers = signals_to_relay()
            words = [WITNESS, folder, process, *map(int, numbers)]
            # It starts with these held back, until it is ready for them.
            held = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
            try:
                self._witness = subprocess.Popen(
                    [sys.executable, "-I", "-S", *map(str, words)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                )
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, held)

        def relay(self, number: int) -> None:
            echoes = self._witness.stdout
            assert echoes is not None
            if number not in self._heard and select.select([echoes], [], [], ECHO_SECONDS)[0]:
                self._heard.update(os.read(echoes.fileno(), 256))
            if number not in self._heard:
                os.kill(self._process, number)
            self._heard.discard(number)

        def release(self) -> None:
            with self._witness:
                self._witness.kill()
                self._witness.wait()
