"""Frames of 3 ms in `physics` and 1 ms in `draw`, with hitches of known cause.

Prints what was planted, by frame, as JSON.
"""

import gc
import json
import random
import socket
import sys
import time

from steadyframe import Loop

chance = random.Random(int(sys.argv[1]))
HITCHES = int(sys.argv[2])
reader, writer = socket.socketpair()


def physics():
    end = time.perf_counter() + 0.003
    while time.perf_counter() < end:
        for value in range(200):
            value * value


def draw():
    end = time.perf_counter() + 0.001
    while time.perf_counter() < end:
        for value in range(200):
            value + value


def python_code(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        [value * value for value in range(500)]


def long_c_call(seconds):
    sum(range(int(seconds * SUMMED_A_SECOND)))


def blocking_io(seconds):
    reader.settimeout(seconds)
    try:
        reader.recv(1)
    except TimeoutError:
        return


def collection(seconds):
    gc.collect()


start = time.perf_counter()
sum(range(3_000_000))
SUMMED_A_SECOND = 3_000_000 / (time.perf_counter() - start)
live = [[] for _ in range(2_000_000 if HITCHES else 0)]
kinds = [
    (kind, early)
    for kind in (python_code, long_c_call, blocking_io, collection)
    for early in (True, False)
]
plan = {20 + 12 * at: kinds[at % len(kinds)] for at in range(HITCHES)}
order = (draw, physics) if int(sys.argv[1]) % 2 else (physics, draw)
for frame in Loop(60):
    hitch, early = plan.get(frame.index, (None, None))
    if hitch and early:
        hitch(chance.uniform(0.03, 0.1))
    for part in order:
        part()
    if hitch and not early:
        hitch(chance.uniform(0.03, 0.1))
    if frame.index == max(plan, default=280) + 20:
        break
print("planted", json.dumps({index: hitch.__name__ for index, (hitch, _) in plan.items()}))
