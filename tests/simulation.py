"""Simulated runs for judging `compare`, here and in the benchmarks."""

from collections import Counter
from pathlib import Path

import numpy as np

from steadyframe.analysis import FrameLog, compare

FRAMES = 600
# Each frame keeps 90% of the last one's deviation.
KERNEL = 0.9 ** np.arange(80)


def simulated_run(chance, name, mean_ms, run_noise):
    wander = np.convolve(chance.normal(size=FRAMES + len(KERNEL) - 1), KERNEL, "valid")
    ms = mean_ms * chance.normal(1, run_noise) * (1 + 0.05 * wander / np.linalg.norm(KERNEL))
    return FrameLog(Path(name), "simulated", "presents", np.cumsum(ms).tolist(), ms.tolist())


def verdict_rates(change, trials, runs, run_noise=0.02, **options):
    chance, verdicts = np.random.default_rng(1), Counter()
    for _ in range(trials):
        before, after = (
            [simulated_run(chance, f"{run}", mean_ms, run_noise) for run in range(runs)]
            for mean_ms in (10, 10 * change)
        )
        verdicts[compare(before, after, **options).verdict] += 1
    return Counter({verdict: count / trials for verdict, count in verdicts.items()})
