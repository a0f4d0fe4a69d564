"""How often `compare` gives a verdict on real runs of unchanged code."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import stdev

from common import heading, table, targets

from steadyframe.analysis import compare, load

SWARM = Path(__file__).parent / "games" / "swarm.py"


def record(games, folder, runs, seconds):
    """In turns, so that each game's runs are spread over the whole time."""
    for run in range(runs):
        for game in games:
            path = folder / f"{game.stem}-{run}.frames"
            command = ["steadyframe", "run", "-o", path, "--seconds", seconds, game]
            environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
            command = [sys.executable, "-m", *map(str, command)]
            subprocess.run(command, env=environment, capture_output=True, check=True)


def false_verdicts(pairs):
    """Of the mean or another loop, of the hitches, of the scenes, and of any of them."""
    results = [compare(*pair) for pair in pairs]
    flags = [
        (
            r.verdict != "no-clear-change" or bool(r.worse_loops),
            r.hitches.verdict != "no-clear-change",
            bool(r.scenes or r.unmatched_loop),
        )
        for r in results
    ]
    return [*map(sum, zip(*flags, strict=True)), sum(map(any, flags))]


def judge(folder):
    games = {}
    for path in sorted(folder.glob("*.frames")):
        games.setdefault(path.stem.rpartition("-")[0], []).append(load(path))
    rows, chance = [], Random(0)
    for game, logs in games.items():
        noise = 100 * stdev(math.log(log.stats().work_mean_ms) for log in logs)
        singles = [([a], [b]) for a, b in combinations(logs, 2)]
        triples = [(six[:3], six[3:]) for six in (chance.sample(logs, 6) for _ in singles)]
        rows += [
            [game, runs, noise, len(pairs), *false_verdicts(pairs)]
            for runs, pairs in ((1, singles), (3, triples))
        ]
    table(["Game", "Runs a side", "Noise, %", "Pairs", "Mean", "Hitches", "Scenes", "Any"], rows)

    def false_pct(runs):
        chosen = [row for row in rows if row[1] == runs]
        return 100 * sum(row[-1] for row in chosen) / sum(row[3] for row in chosen)

    targets([(f"False verdicts with {runs} a side, %", false_pct(runs), 5) for runs in (1, 3)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", type=Path, default=[SWARM], help="pygame programs")
    parser.add_argument("--runs", type=int, default=12, help="of each game; six or more")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--recorded", type=Path, help="a folder of GAME-N.frames to judge instead")
    options = parser.parse_args()
    heading("compare on unchanged code")
    with tempfile.TemporaryDirectory() as scratch:
        if not options.recorded:
            record(options.games, Path(scratch), options.runs, options.seconds)
        judge(options.recorded or Path(scratch))
