"""Every command that reads a capture, on generated ones: usual, long, and ten times as rich."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil
from common import heading, table, targets

from steadyframe.capture import codec
from steadyframe.capture.model import Ending, Sample, Site, Stacks
from steadyframe.capture.writer import CaptureWriter

PERIOD, FRAMES_A_BATCH, BATCHES_A_MINUTE = 16_667, 30, 120


class Game(NamedTuple):
    minutes: int
    hitches: int
    stacks: int
    """Distinct ones."""
    samples_a_batch: int
    deepest: int = 10
    functions_a_depth: int = 3
    zones: int = 2
    loops: int = 1
    """They take turns, as scenes do."""


GAMES = {
    "usual": Game(5, 15, 60, 15),
    "hour": Game(60, 1800, 600, 45),
    "tenfold": Game(5, 600, 6000, 150, deepest=100, functions_a_depth=30, zones=20, loops=10),
}
COMMANDS = [
    "stats a.frames",
    "check a.frames --min-fps 1",
    "explain a.frames",
    "explain a.frames --json",
    "explain a.frames --from 60 --to 120",
    "explain a.frames --where part1_0",
    "compare a.frames a.frames",
    "report a.frames -o a.html",
    "export a.frames -o a.csv",
    "export a.frames -o a.json",
    "export a.frames -o a.speedscope.json",
]


def write_capture(path, game):
    chance, stacks = Random(0), Stacks()

    def site(depth):
        function = chance.randrange(min(depth + 1, game.functions_a_depth))
        return Site(f"part{depth}_{function}", "game.py", 10 * depth, True)

    def stack():
        sites = [site(depth) for depth in range(chance.randrange(3, game.deepest))]
        return stacks.number(map(stacks.site, [*sites, Site(f"call{chance.randrange(9)}")]))

    def samples(us, count):
        return [Sample(us // count, 0, "code", each) for each in chance.sample(numbers, count)]

    numbers = sorted({stack() for _ in range(game.stacks)})
    batches = game.minutes * BATCHES_A_MINUTE
    writer, now = CaptureWriter.start(path, path.with_name("game.py")), 0
    for batch in range(batches):
        rows, slow = [], {}
        for at in range(FRAMES_A_BATCH):
            work = usual = chance.randrange(8000, 10_000)
            if (batch % (batches // game.hitches), at) == (0, 9):
                extra = chance.randrange(30_000, 90_000)
                slow[at] = [*samples(usual, 2), Sample(extra, 0, "code", numbers[batch % 5])]
                work += extra
            interval = max(work, PERIOD + chance.randrange(-60, 60))
            part = work // game.zones
            zones = [((f"zone{zone}",), zone * part, part, 1) for zone in range(game.zones)]
            times = now, interval, work, 20, PERIOD, 0, 0, work, 50
            rows.append(codec.Row(*times, 1, 1, [], zones, [], []))
            now += interval
        ordinary = samples(9000 * (FRAMES_A_BATCH - len(slow)), game.samples_a_batch)
        scene, first = divmod(batch, batches // game.loops)
        loop = scene, "clock", f"scene{scene} (game.py)"
        line = codec.batch(loop, first * FRAMES_A_BATCH, rows, slow, ordinary, (True, True))
        writer.write(writer.encoder.completed(line, stacks, {}))
    writer.write(codec.end(Ending("finished")))
    writer.close()


def cost(command):
    """Seconds, and the most memory in MB."""
    arguments = [sys.executable, "-m", "steadyframe", *command.split()]
    began, memory = time.perf_counter(), 0
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = max(memory, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command}: {process.stderr.read().decode()}")
    return time.perf_counter() - began, memory / 1e6


def measure(game):
    """The cost of each command, and the size of the page in MB."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_capture(Path("a.frames"), game)
        return {each: cost(each) for each in COMMANDS}, Path("a.html").stat().st_size / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    names = parser.parse_args().games
    heading("Reading a capture")
    table(["Game", *Game._fields], [[name, *GAMES[name]] for name in names])
    costs, pages = zip(*(measure(GAMES[name]) for name in names), strict=True)
    rows = [
        [f"`{command}`", *("{:.2f} s, {:.0f} MB".format(*each[command]) for each in costs)]
        for command in COMMANDS
    ]
    table(["Command", *names], [*rows, ["The page", *(f"{mb:.1f} MB" for mb in pages)]])
    if "hour" in names:
        hour, page_mb = costs[names.index("hour")], pages[names.index("hour")]
        limits = {"explain a.frames": 3, "report a.frames -o a.html": 6}
        rows = [(f"{command}, s", hour[command][0], most) for command, most in limits.items()]
        targets([*rows, ("The hour's page, MB", page_mb, 15)])
