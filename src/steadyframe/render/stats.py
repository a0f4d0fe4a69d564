"""A log's statistics as JSON, or as text with a small plot."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from steadyframe.analysis.figures import FIGURES
from steadyframe.analysis.log import FrameLog
from steadyframe.core.text import plural

PLOT_COLUMNS, PLOT_ROWS = 64, 6
OTHERS_LISTED = 12


def as_json(log: FrameLog) -> dict[str, Any]:
    about = {"format": log.format, "interval_kind": log.interval_kind, "sampled": log.sampled}
    source = {"subject": log.subject, "others": log.others, "warnings": log.warnings}
    facts = {"generated_frames": log.generated, "doubt": log.doubt and log.doubt.reason}
    return {**log.figures(), **facts, **about, **source}


def in_words(log: FrameLog, *, definitions: bool, encoding: str) -> Iterator[str]:
    figures = log.figures()
    yield f"{log.path.name}: {log.format}, intervals between {log.interval_kind}"
    if log.subject:
        yield f"Showing {log.subject}"
    for other in log.others[:OTHERS_LISTED]:
        yield f"  also in the file: {other}"
    if len(log.others) > OTHERS_LISTED:
        yield f"  and {len(log.others) - OTHERS_LISTED} more, which --json lists"
    if log.rivals:
        yield "If that is not your game, pass --process with the game's name or pid."
    if log.generated:
        yield f"Not counted: {plural(log.generated, 'frame')} from frame generation."
    yield ""
    for name, figure in FIGURES.items():
        if figures[name] is not None:
            definition = f"   {figure.definition}" if definitions else ""
            yield f"  {figure.label:<13}{figure.show(figures[name]):>14}{definition}"
    yield ""
    shades = " ▁▂▃▄▅▆▇█" if encoding.lower().startswith("utf") else " .#"
    yield from _plot(log, figures["duration_s"], shades)
    if not definitions:
        yield "--definitions says what each figure means."


def _plot(log: FrameLog, duration_s: float, shades: str) -> Iterator[str]:
    """Each column is the longest frame of its stretch, so that no spike is lost."""
    columns = min(PLOT_COLUMNS, len(log))
    edges = [len(log) * column // columns for column in range(columns + 1)]
    heights = [log.arithmetic.largest(log.frametime_ms[a:b]) for a, b in pairwise(edges)]
    top = max(heights) or 1
    steps = len(shades) - 1
    for row in reversed(range(PLOT_ROWS)):
        fills = (round((ms / top * PLOT_ROWS - row) * steps) for ms in heights)
        bars = "".join(shades[max(row == 0, min(steps, fill))] for fill in fills)
        label = f"{top:.1f} ms" if row == PLOT_ROWS - 1 else "0" if row == 0 else ""
        yield f"{label:>10} |{bars}".rstrip()
    yield f"{'':>12}longest frame in each stretch of {duration_s:.1f} s"
