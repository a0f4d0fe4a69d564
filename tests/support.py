"""Helpers for tests."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from steadyframe import Loop, record, zone
from steadyframe.analysis import load
from steadyframe.analysis.blame import slow_frames
from steadyframe.cli.app import build
from steadyframe.testing import FakeClock

PROJECT = Path(__file__).parent.parent
FIXTURE = PROJECT / "tests" / "fixtures" / "v1.frames"
# Sampling is statistical, and a busy machine can stall any frame. A crash is never luck.
real_time = pytest.mark.flaky(reruns=2, rerun_except="CrashError")
# SIGABRT, SIGBUS, SIGSEGV, and a Windows access violation.
CRASHES = (-6, -7, -11, 0xC0000005)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

BURN = """
import time
def burn(ms):
    end = time.perf_counter() + ms / 1000
    while time.perf_counter() < end:
        pass
"""


def need(*modules):
    for module in modules:
        if find_spec("_tkinter" if module == "tkinter" else module) is None:
            pytest.skip(f"missing: {module}")


def need_program(name):
    return shutil.which(name) or pytest.skip(f"missing: {name}")


def script(*parts, name="game.py"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(map(dedent, parts)), "utf-8")
    return path


class CrashError(Exception):
    pass


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    options = {"stdin": subprocess.DEVNULL, "timeout": 120, **options}
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode in CRASHES:
        raise CrashError(result)
    return result


def steadyframe(*arguments, **options):
    """The command line, in a process of its own."""
    return python("-m", "steadyframe", *arguments, **options)


def cli(*arguments):
    """The command line, in this process."""
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)


def cli_json(*arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments):
    """The one line with which a command turns its input down."""
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def starts(loop, clock, count, work=lambda frame: 0):
    """When each of the next frames starts, in seconds."""
    times = []
    for frame in islice(loop, count):
        times.append(clock.elapsed)
        clock.advance(work(frame))
    return times


def simulated_capture(path, frames=120, work=lambda index: 0.004, fps=60, zone_name="physics"):
    clock = FakeClock()
    with record(path):
        for frame in islice(Loop(fps, clock=clock), frames + 1):
            with zone("update"), zone(zone_name):
                clock.advance(work(frame.index))
            with zone("draw"):
                clock.advance(0.001)
    return Path(path)


def recorded(*parts, arguments=()):
    """Runs a script under `steadyframe run`, and returns its main loop."""
    result = steadyframe("run", "-o", "run.frames", *arguments, script(BURN, *parts))
    # A slow machine may take long to start a game.
    errors = [line for line in result.stderr.splitlines() if "still waiting" not in line]
    assert (result.returncode, errors) == (0, []), result.stderr
    return load("run.frames")


def cause_of(log, index):
    """Other frames may be slow too, on a busy machine."""
    return {frame.frame_index: frame.cause for frame in slow_frames(log)}[index]


TIMES = [16.125, 17.5, 15.875, 16.25] * 10 + [48.5] + [16.625, 16.75] * 10


def presentmon(times=TIMES, name="game.exe", pid=42, chain="0x00AB"):
    return "".join(f"{name},{pid},{chain},DXGI,0,{ms},0.25\n" for ms in times)


PRESENTMON = (
    "Application,ProcessID,SwapChainAddress,Runtime,Dropped,MsBetweenPresents,MsInPresentAPI\n"
)


def mangohud(times=TIMES, scale=1, every_ms=None):
    lines, elapsed = (
        ["os,cpu,gpu,ram,kernel,driver", "Linux,,,1,6,", "fps,frametime,cpu_load,elapsed"],
        0,
    )
    for ms in times:
        elapsed += round((every_ms or ms) * 1e6)
        lines.append(f"{1000 / ms:g},{ms * scale:g},5,{elapsed}")
    return "\n".join(lines) + "\n"


def log_file(text, name="log.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)
