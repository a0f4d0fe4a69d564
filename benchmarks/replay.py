"""What taping costs, how fast a replay is, and how often `bench` is right.

The targets for `bench` are for `--unchanged 40 --changed 20`, which takes about 20 minutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median

from common import heading, table, targets

from steadyframe.analysis import load

GAME = Path(__file__).parent / "games" / "light.py"
SMALL, LARGE = ("light.py", 640, 480), ("light.py", 1280, 720)


def steadyframe(*words):
    """Returns what it printed, and the seconds that it took."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "steadyframe", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, time.perf_counter() - began


def taping_cost():
    def work_ms(*tape):
        steadyframe("run", "--force", "-o", "cost.frames", "--seconds", 3, *tape, *LARGE)
        return median(load("cost.frames").work_ms)

    added = median(work_ms("--tape", "cost.tape") - work_ms() for _ in range(3))
    return added, Path("cost.tape").stat().st_size * 600 / 3 / 1e6


def lengths():
    """Tapes with as many frames as one and ten minutes have, played at 1000 fps."""
    text, rows = GAME.read_text().replace("tick(60)", "tick(1000)"), []
    Path("heavier").mkdir()
    Path("quick.py").write_text(text.replace("SPARKS = 1000", "SPARKS = 100"))
    Path("heavier", "quick.py").write_text(text.replace("SPARKS = 1000", "SPARKS = 200"))
    for seconds in (3.6, 36):
        words = "--tape", f"{seconds}.tape", "quick.py", *SMALL[1:]
        steadyframe("run", "--seconds", seconds, *words)
        printed, replayed = steadyframe("replay", "--json", *words)
        _, benched = steadyframe("bench", "--against", "heavier", *words)
        megabytes = Path(words[1]).stat().st_size / 1e6
        rows.append([json.loads(printed)["frames"], megabytes, replayed, benched])
    table(["Frames", "Tape, MB", "replay, s", "bench, s"], rows)


@contextmanager
def busy_core(wanted):
    hog = subprocess.Popen([sys.executable, "-c", "while True: pass" if wanted else ""])
    try:
        yield
    finally:
        hog.kill()
        hog.wait()


def trials(against, count):
    """Every other trial runs beside a busy core."""
    rows = []
    for number in range(count):
        with busy_core(number % 2):
            words = "bench", "--json", "--tape", "play.tape", "--against", against, *SMALL
            printed, seconds = steadyframe(*words)
        found = json.loads(printed)
        facts = found["verdict"], found["change_pct"], found["before_runs"], seconds
        rows.append([against, "yes" if number % 2 else "no", *facts])
    table(["Against", "Busy core", "Verdict", "Change %", "Rounds", "Seconds"], rows)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unchanged", type=int, default=1, help="trials of unchanged code")
    parser.add_argument("--changed", type=int, default=2, help="trials of a 3%% change")
    parser.add_argument("--lengths", action="store_true", help="also time a short and a long tape")
    options = parser.parse_args()
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ["SDL_AUDIODRIVER"] = "dummy"
    heading("Tapes")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copy(GAME, ".")
        for name, sparks in (("unchanged", 1000), ("lighter", 968)):
            Path(name).mkdir()
            text = GAME.read_text().replace("SPARKS = 1000", f"SPARKS = {sparks}")
            Path(name, GAME.name).write_text(text)
        if options.lengths:
            lengths()
        added_ms, megabytes = taping_cost()
        _, played = steadyframe("run", "--tape", "play.tape", "--seconds", 15, *SMALL)
        replayed = min(steadyframe("replay", "--tape", "play.tape", *SMALL)[1] for _ in range(3))
        same, changed = trials("unchanged", options.unchanged), trials("lighter", options.changed)
    wrong = sum(row[2] != "no-clear-change" for row in same)
    missed = sum(row[2] != "slower" for row in changed)
    targets(
        [
            ("Taping at 1280x720, ms a frame", added_ms, 0.5),
            ("Ten minutes of tape, MB", megabytes, 2),
            ("A replay's time, as a share of the play's", replayed / played, 0.1),
            (f"False verdicts in {len(same)}", wrong, len(same) // 20),
            (f"3% changes missed in {len(changed)}", missed, len(changed) // 10),
            ("The longest bench, s", max((row[5] for row in same + changed), default=0), 30),
        ]
    )


if __name__ == "__main__":
    main()
