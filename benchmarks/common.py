"""Interleaved rounds and their tables."""

import os
import platform
import sys

from steadyframe.doctor.trial import Trial, measure, median_of

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def heading(title):
    print(f"\n## {title} (Python {platform.python_version()}, {sys.platform})\n", flush=True)


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print()


def interleave(contenders, rounds):
    """Calls each contender once a round with the round's number, starting with a different one
    each time. Returns their results by name."""
    names = list(contenders)
    results = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(contenders[name](number))
    return results


def race(contenders, fps, seconds, rounds, load=(0.1, 0.5)):
    """Prints and returns each limiter's median figures. All get the same work in a round."""

    def timed(contender):
        return lambda number: measure(contender, Trial(fps, seconds, load, seed=number))

    rounds = interleave({name: timed(run) for name, run in contenders.items()}, rounds)
    medians = {name: median_of(results) for name, results in rounds.items()}
    table(
        [f"{fps:g} fps", "fps", "rate error %", "median error µs", "p95 error µs", "CPU %"],
        [[name, f"{result.fps:.3f}", *result[1:]] for name, result in medians.items()],
    )
    return medians


def targets(rows):
    """Prints (what, figure, upper limit) rows with a verdict."""
    table(
        ["Target", "Measured", "At most", "Met"],
        [[what, value, limit, "yes" if value <= limit else "NO"] for what, value, limit in rows],
    )
