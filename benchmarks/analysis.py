"""The commands on large logs, as whole processes, and the verdicts of `compare`. POSIX only."""

import argparse
import compileall
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from common import heading, interleave, table, targets

import steadyframe

SCRATCH = tempfile.TemporaryDirectory()
PANDAS = """
import json, math, sys
import pandas as pd
columns = ["Application", "ProcessID", "SwapChainAddress", "MsBetweenPresents"]
log = pd.read_csv(sys.argv[1], usecols=columns)
groups = log[log.Application != "dwm.exe"].groupby(["ProcessID", "SwapChainAddress"])
ms = groups.get_group(groups.size().idxmax()).MsBetweenPresents
low = 1000 / ms.nlargest(math.ceil(len(ms) / 100)).mean()
print(json.dumps([len(ms), 1000 / ms.mean(), ms.median(), ms.quantile(0.99), ms.max(), low]))
"""
LAYOUTS = {
    "PresentMon 1": (
        "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,"
        "PresentMode,Dropped,TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange,"
        "MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed",
        "{},DXGI,0,0,0,Composed: Flip,0,{:.6f},{:.3f},6.944,0.312,4.120,9.871\n",
    ),
    "PresentMon 2.5": (
        "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,"
        "AllowsTearing,PresentMode,TimeInMs,MsBetweenSimulationStart,MsBetweenPresents,"
        "MsBetweenDisplayChange,MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,"
        "CPUStartTimeInMs,MsBetweenAppStart,MsCPUBusy,MsCPUWait,MsGPULatency,MsGPUTime,MsGPUBusy,"
        "MsGPUWait,MsAnimationError,AnimationTime,MsFlipDelay,MsAllInputToPhotonLatency,"
        "MsClickToPhotonLatency",
        "{},DXGI,0,0,0,Composed: Flip,{:.4f},NA,{:.14f},6.94410000000000,0.31200000000000,"
        "4.12000000000000,9.8710,1204.5512,6.9312,6.6192,0.3120,0.8100,5.1200,4.0100,1.1100,NA,"
        "1204.5512,NA,NA,NA\n",
    ),
}


def write_log(layout, rows):
    chance, path = random.Random(rows), Path(SCRATCH.name, f"{layout} {rows}.csv")
    clocks = defaultdict(float)
    header, row = LAYOUTS[layout]
    with path.open("w") as file:
        file.write(header + "\n")
        for at in range(rows):
            ms = chance.lognormvariate(1.9, 0.12) + (40 if chance.random() < 0.001 else 0)
            stream = "game.exe,4242,0x2A70D2CAC00" if at % 10 else "dwm.exe,1268,0x224B280A1C0"
            clocks[stream] += ms / 1000 if "TimeInSeconds" in header else ms
            file.write(row.format(stream, clocks[stream], ms))
        file.flush()
        os.fsync(file.fileno())  # Or the disk would be busy during the timing.
    return path


def timed(*arguments):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def race_commands(title, commands, rounds):
    contenders = {name: lambda _, words=words: timed(*words) for name, words in commands.items()}
    results = {
        name: [statistics.median(column) for column in zip(*runs, strict=True)]
        for name, runs in interleave(contenders, rounds).items()
    }
    table([title, "seconds", "peak MB"], [[name, *result] for name, result in results.items()])
    return results


def ours(command, *arguments):
    return ["-m", "steadyframe", command, *arguments]


def output(name):
    return ["--force", "-o", Path(SCRATCH.name, name)]


def large(options):
    for layout in LAYOUTS:
        million, ten_million = (write_log(layout, rows) for rows in (10**6, 10**7))
        commands = {
            "pandas": ["-c", PANDAS, million],
            "stats": ours("stats", million),
            "report": ours("report", million, *output("page.html")),
            "stats, ten million": ours("stats", ten_million),
            "check": ours("check", million, "--min-fps", 1),
            "compare": ours("compare", million, million),
            "export CSV": ours("export", million, *output("out.csv")),
            "export trace": ours("export", million, *output("out.json")),
        }
        results = race_commands(f"{layout}, a million rows", commands, options.rounds)
        stats = results["stats"][0]
        targets(
            [
                ("stats / pandas", stats / results["pandas"][0], 1 / 2),
                ("Ten million / one", results["stats, ten million"][0] / stats, 11),
                ("Ten million, peak MB", results["stats, ten million"][1], 1000),
                ("report / stats", results["report"][0] / stats, 5),
                ("Page, MB", Path(SCRATCH.name, "page.html").stat().st_size / 1e6, 10),
            ]
        )
        ten_million.unlink()


def small(options):
    capture, log = (
        Path(__file__).parents[1] / "tests/fixtures/v1.frames",
        write_log("PresentMon 1", 1000),
    )
    empty = Path(SCRATCH.name, "empty.py")
    empty.touch()
    commands = {
        "python": [empty],
        "--version": ours("--version"),
        "--help": ours("--help"),
        "run": ours("run", *output("run.frames"), empty),
        "explain": ours("explain", capture),
        "stats, capture": ours("stats", capture),
        "check, capture": ours("check", capture, "--min-fps", 1),
        "compare, captures": ours("compare", capture, capture),
        "report, capture": ours("report", capture, *output("page.html")),
        "export trace, capture": ours("export", capture, *output("out.json")),
        "stats, 1,000 rows": ours("stats", log),
        "pandas, 1,000 rows": ["-c", PANDAS, log],
    }
    race_commands("Start-up", commands, 2 * options.rounds + 1)


def verdicts(options):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from simulation import verdict_rates

    rates = partial(verdict_rates, trials=2000, runs=5)
    targets(
        [
            ("False verdicts, %", 100 * (1 - rates(change=1.0)["no-clear-change"]), 5),
            ("10% slower missed, %", 100 * (1 - rates(change=1.1)["slower"]), 5),
            ("10% faster missed, %", 100 * (1 - rates(change=0.9)["faster"]), 5),
        ]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (large, small, verdicts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    # As an installation does, and did for pandas.
    compileall.compile_dir(Path(steadyframe.__file__).parent, quiet=1)
    for name in options.parts:
        heading(name)
        parts[name](options)
