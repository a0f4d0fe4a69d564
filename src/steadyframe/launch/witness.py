"""The script of the tether's third process. It shows which signals were sent to the game too.

It is started as the game is, so that a signal sent by name reaches both or neither.
"""

import os
import signal
import sys

if __name__ == "__main__" and sys.platform != "win32":
    folder, game, *numbers = sys.argv[1:]
    lifeline, echo = sys.stdin.fileno(), sys.stdout.fileno()
    os.set_blocking(echo, False)
    signal.set_wakeup_fd(echo, warn_on_full_buffer=False)
    for number in map(int, numbers):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, map(int, numbers))
    os.read(lifeline, 1)  # Returns only if the parent has died.
    os.kill(int(game), signal.SIGKILL)

    import shutil

    shutil.rmtree(folder, ignore_errors=True)
