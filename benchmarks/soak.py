"""Records a game under changing load for ten minutes, stopping and continuing it. POSIX only."""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path

import psutil
from common import heading, table, targets

from steadyframe.analysis import load
from steadyframe.analysis.blame import slow_frames
from steadyframe.render.causes import what

GAME = """
import random, time
from steadyframe import Loop, zone

def simulate(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        [[value] for value in range(100)]

for frame in Loop(120, step_rate=60):
    load = [0.1, 0.5, 0.9, 1.3][int(frame.time / 7) % 4]
    with zone("simulate"):
        simulate(load * random.uniform(0.8, 1) / 120)
    if random.random() < 0.002:
        with zone("spike"):
            simulate(0.05)
"""
STOP_FOR, SHORTEST = 3, 20

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=int, default=600)
seconds = parser.parse_args().seconds
if seconds < SHORTEST:
    parser.error(f"--seconds must be at least {SHORTEST}")
warm_up, stop_every = min(60, seconds / 4), min(47, seconds / 3)
heading("soak")
with tempfile.TemporaryDirectory() as folder:
    script, path = Path(folder, "game.py"), Path(folder, "soak.frames")
    script.write_text(GAME)
    command = [sys.executable, "-m", "steadyframe", "run", "--seconds", str(seconds)]
    game = psutil.Popen([*command, "-o", path, script], stdout=subprocess.DEVNULL)
    time.sleep(3)
    parent, game = game, max(game.children(), key=lambda child: child.num_threads())
    began, memory, stops = time.monotonic(), [], 0
    while (elapsed := time.monotonic() - began) < seconds - 2 * STOP_FOR:
        if elapsed > warm_up:
            memory.append(game.memory_info().rss / 1e6)
        if elapsed > (stops + 1) * stop_every:
            stops += 1
            game.send_signal(signal.SIGSTOP)
            time.sleep(STOP_FOR)
            game.send_signal(signal.SIGCONT)
        time.sleep(1)
    status = parent.wait()
    loop, size = load(path), path.stat().st_size

stopped = [frame for frame in slow_frames(loop) if frame.ms > 900 * STOP_FOR]
bursts = [
    len(list(takewhile(lambda ms: ms < 0.9 * 1000 / 120, loop.frametime_ms[frame.at + 1 :])))
    for frame in stopped
]
table(
    ["Exit status", "Complete", "Frames", "File MB", "Stops", "Seen", "Memory MB"],
    [[status, loop.capture.complete, len(loop), size / 1e6, stops, len(stopped), memory[0]]],
)
print("The stops were blamed on:", [what(frame.cause) for frame in stopped], "\n")
targets(
    [
        (f"Memory growth after {warm_up:g} s, MB", max(memory) - memory[0], 2),
        ("Early frames after a stop", max(bursts), 0),
    ]
)
