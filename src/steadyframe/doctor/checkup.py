"""Measures each timer in a process of its own: without a display, some toolkits abort."""

import asyncio
import json
import os
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

from steadyframe.doctor import limiters, toolkits
from steadyframe.doctor.trial import Contender, Result, Trial, measure
from steadyframe.hosts.qt import BINDINGS

START_UP_SECONDS = 30

# By name: the module that it needs, and how to run it.
TIMERS: dict[str, tuple[str, Contender]] = {
    "steadyframe.Loop": ("time", limiters.loop),
    "time.sleep to deadlines": ("time", limiters.plain_sleep),
    "asyncio.sleep to deadlines": ("time", lambda t: asyncio.run(limiters.asyncio_sleep(t))),
    "pygame Clock.tick": ("pygame", limiters.pygame_tick),
    "Tk after": ("tkinter", partial(toolkits.pace, toolkits.Tk, attached=False)),
    **{
        f"{name} QTimer": (name, partial(toolkits.pace, partial(toolkits.Qt, name), attached=False))
        for name in BINDINGS
    },
    "pyglet schedule_interval": ("pyglet", partial(toolkits.pace, toolkits.Pyglet, attached=False)),
}


class Unavailable(Exception):
    """The timer cannot run here. The message says why."""


def installed_timers() -> list[str]:
    return [name for name, (module, _) in TIMERS.items() if find_spec(module) is not None]


def measure_apart(name: str, fps: float, seconds: float) -> Result:
    command = [sys.executable, "-P", "-m", __spec__.name, name, str(fps), str(seconds)]
    headless = sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ} if headless else None
    timeout = START_UP_SECONDS + 4 * seconds + 20 / fps
    try:
        child = subprocess.run(
            command, capture_output=True, errors="replace", timeout=timeout, env=environment
        )
    except subprocess.TimeoutExpired:
        raise Unavailable("it did not finish") from None
    if child.returncode:
        complaints = child.stderr.strip().splitlines()
        raise Unavailable(complaints[-1] if complaints else f"exit status {child.returncode}")
    return Result(*json.loads(child.stdout.splitlines()[-1]))


if __name__ == "__main__":
    trial = Trial(fps=float(sys.argv[2]), seconds=float(sys.argv[3]))
    print(json.dumps(measure(TIMERS[sys.argv[1]][1], trial)))
