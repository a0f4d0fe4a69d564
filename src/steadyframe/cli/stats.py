"""`steadyframe stats`"""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import typer

from steadyframe.analysis import FrameLog
from steadyframe.analysis.figures import FIGURES
from steadyframe.cli.inputs import LogFile, Reading, reads_logs
from steadyframe.cli.options import Json
from steadyframe.cli.output import print_json, say

PLOT_COLUMNS, PLOT_ROWS = 64, 6
OTHERS_LISTED = 12


@reads_logs
def stats(
    file: LogFile,
    reading: Reading,
    json: Json = False,
    definitions: Annotated[
        bool, typer.Option("--definitions", help="Define each figure beside it.")
    ] = False,
) -> None:
    """Frame statistics of a capture or a frame-time log."""
    log = reading.load(file)
    figures = log.figures()
    if json:
        about = {"format": log.format, "interval_kind": log.interval_kind, "sampled": log.sampled}
        source = {"subject": log.subject, "others": log.others, "warnings": log.warnings}
        print_json({**figures, **about, **source})
        return
    say(f"{file.name}: {log.format}, intervals between {log.interval_kind}")
    if log.subject:
        say(f"Showing {log.subject}")
    for other in log.others[:OTHERS_LISTED]:
        say(f"  also in the file: {other}")
    if len(log.others) > OTHERS_LISTED:
        say(f"  and {len(log.others) - OTHERS_LISTED} more, which --json lists")
    say()
    for name, figure in FIGURES.items():
        if figures[name] is not None:
            definition = f"   {figure.definition}" if definitions else ""
            say(f"  {figure.label:<13}{figure.show(figures[name]):>14}{definition}")
    say()
    for line in _plot(log, figures["duration_s"]):
        say(line)
    if not definitions:
        say("--definitions says what each figure means.")


def _plot(log: FrameLog, duration_s: float) -> Iterator[str]:
    """Each column is the longest frame of its stretch, so that no spike is lost."""
    columns = min(PLOT_COLUMNS, len(log))
    edges = [len(log) * column // columns for column in range(columns + 1)]
    heights = [log.arithmetic.largest(log.frametime_ms[a:b]) for a, b in pairwise(edges)]
    top = max(heights) or 1
    shades = " ▁▂▃▄▅▆▇█" if getattr(sys.stdout, "encoding", "").lower().startswith("utf") else " .#"
    steps = len(shades) - 1
    for row in reversed(range(PLOT_ROWS)):
        fills = (round((ms / top * PLOT_ROWS - row) * steps) for ms in heights)
        bars = "".join(shades[max(row == 0, min(steps, fill))] for fill in fills)
        label = f"{top:.1f} ms" if row == PLOT_ROWS - 1 else "0" if row == 0 else ""
        yield f"{label:>10} |{bars}".rstrip()
    yield f"{'':>12}longest frame in each stretch of {duration_s:.1f} s"
