"""What the page plots, cut down to a size that a browser handles."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from steadyframe.analysis.blame import SlowFrame, group_causes, slow_frames
from steadyframe.analysis.log import FrameLog
from steadyframe.core.stats import quantile
from steadyframe.render.causes import what, where, why
from steadyframe.render.page.flames import Flames
from steadyframe.render.page.plotted import Plotted

# Each is shared among the files of one page, and together they keep it under 15 MB.
LINE_POINTS, HITCH_POINTS, MARKED_HITCHES, DETAILED_HITCHES = 40_000, 60_000, 3000, 400
STRETCHES, FLAME_NODES = 600, 60_000
ZONES_SHOWN, STACK_SHOWN = 60, 100
SHORTEST_GAP_S = 0.01
# Told apart at a glance. Further runs go round the colour wheel by the golden angle.
HUES, GOLDEN_ANGLE = (212, 26, 152, 278, 340, 186, 52, 96), 137.508
# The budget of a log that states no target.
USUAL_FPS = 60
FPS_WINDOWS, HISTOGRAM_BINS = 2000, 80
# Evenly spaced on an axis that stretches the tail: 0, 90, 99 and 99.9% are equally far apart.
NINES = np.linspace(0, 4, 161)

Column = np.ndarray[tuple[int, ...], np.dtype[Any]]


def page_data(drawn: Sequence[Plotted], target_fps: float | None = None) -> list[dict[str, Any]]:
    logs, names = zip(*drawn, strict=True)
    times = [np.asarray(log.frametime_ms) for log in logs]
    # Logarithmic bins show the spikes and the bulk together.
    lasting = [ms[ms > 0] for ms in times if ms.any()] or [np.ones(1)]
    shortest = min(float(np.quantile(ms, 0.0001, method="lower")) for ms in lasting)
    edges = np.geomspace(shortest * 0.9, max(ms.max() for ms in lasting) * 1.1, HISTOGRAM_BINS + 1)
    runs = [
        {"number": at + 1, "name": names[at], "hue": _hue(at), **_run(log, ms, edges, len(logs))}
        for at, (log, ms) in enumerate(zip(logs, times, strict=True))
    ]
    # The usual budget would flatten the plot of a far faster game.
    is_near_usual = edges[-1] > 1000 / USUAL_FPS / 4
    if target_fps is None and is_near_usual and not any(run["budget"] for run in runs):
        target_fps = USUAL_FPS
    if target_fps is not None:
        for run in runs:
            ends = [run["line"]["x"][0], run["line"]["x"][-1]]
            run["budget"] = {"x": ends, "y": [1000 / target_fps] * 2, "fps": target_fps}
    return runs


def _hue(at: int) -> float:
    return HUES[at] if at < len(HUES) else round(at * GOLDEN_ANGLE % 360, 1)


def keep_extremes(ms: Column, points: int) -> Column:
    """Positions of the longest and shortest frame of each stretch, so that no spike is lost."""
    if len(ms) <= points:
        return np.arange(len(ms))
    length = -(-2 * len(ms) // points)
    stretches = np.pad(ms, (0, -len(ms) % length), mode="edge").reshape(-1, length)
    firsts = np.arange(len(stretches)) * length
    return np.union1d(firsts + stretches.argmax(axis=1), firsts + stretches.argmin(axis=1))


class _Timeline:
    """Draws values as steps, each of which lasts until the next or until a gap."""

    def __init__(self, log: FrameLog, ms: Column) -> None:
        self.starts = (np.asarray(log.start_ms) - log.origin_ms) / 1000
        self.ends = self.starts + ms / 1000
        # Menus, and the frames that --where left out. Other tools' clocks are too loose to tell.
        gaps = self.starts[1:] - self.ends[:-1] if log.loop else np.zeros(0)
        after_gaps = np.flatnonzero(gaps > SHORTEST_GAP_S)
        self.resumes = np.sort(after_gaps[np.argsort(-gaps[after_gaps])[:FPS_WINDOWS]]) + 1

    def with_edges(self, positions: Column) -> Column:
        edges = np.concatenate([self.resumes - 1, self.resumes, [0, len(self.starts) - 1]])
        return np.union1d(positions, edges)

    def thinned(self, ms: Column, hitches: Column, files: int) -> Column:
        """The frames to draw. The one after a hitch ends its step."""
        after = np.minimum(hitches + 1, len(ms) - 1)
        kept = np.concatenate([keep_extremes(ms, LINE_POINTS // files), hitches, after])
        return self.with_edges(kept)

    def steps(self, positions: Column, y: Column, **more: Column) -> dict[str, Any]:
        """`positions` must include those that resume."""
        stops = np.append(np.searchsorted(positions, self.resumes), len(positions))
        lasts = np.append(self.resumes, len(self.starts)) - 1
        # Two more points at each stop: the end of the last step, and a blank that lifts the pen.
        twice = stops.repeat(2)
        x = np.insert(self.starts[positions], twice, self.ends[lasts].repeat(2))
        points = _points(x, np.insert(y, twice, y[twice - 1]))
        for key, values in more.items():
            points[key] = np.insert(values, twice, values[twice - 1]).tolist()
        for blank in (stops + 2 * np.arange(len(stops)) + 1).tolist():
            points["y"][blank] = None
        return {key: values[:-1] for key, values in points.items()}


def _run(log: FrameLog, ms: Column, edges: Column, files: int) -> dict[str, Any]:
    timeline = _Timeline(log, ms)
    hitches = np.array(log.hitches, dtype=np.int64)
    hitches = hitches[np.argsort(-ms[hitches], kind="stable")]
    marked = hitches[: MARKED_HITCHES // files]
    shown = timeline.thinned(ms, hitches[: HITCH_POINTS // files], files)
    work = None
    if log.work_ms is not None:
        work_ms = np.asarray(log.work_ms)
        kept = timeline.thinned(work_ms, marked, files)
        work = timeline.steps(kept, work_ms[kept])
    blamed = slow_frames(log)
    by_position, indexes = {frame.at: frame for frame in blamed}, log.indexes
    flames = Flames(log, log.loop, FLAME_NODES // files) if log.loop else None
    ordered = np.sort(ms)
    return {
        "about": f"{log.format}, intervals between {log.interval_kind}",
        "subject": log.subject,
        "thinned": len(shown) < len(ms),
        "line": timeline.steps(shown, ms[shown], index=np.array([indexes[at] for at in shown])),
        "work": work,
        "budget": _budget(log, timeline),
        "fps": timeline.steps(shown, 1000 / np.maximum(ms[shown], 1e-3))
        if log.sampled
        else _fps(ms, timeline),
        "distribution": None if log.sampled else _distribution(ms, edges),
        "percentiles": None
        if log.sampled
        else _points(NINES, np.array([quantile(ordered, 1 - 10**-n) for n in NINES])),  # type: ignore[arg-type]
        "hitch_count": len(hitches),
        "hitches": [
            {
                "index": indexes[at],
                "s": float(timeline.starts[at].round(4)),
                "ms": round(float(ms[at]), 3),
                **_details(by_position.get(at), flames, rank < DETAILED_HITCHES // files),
            }
            for rank, at in enumerate(marked.tolist())
        ],
        "causes": [
            {"what": what(group.cause), "hitches": len(group.frames), "ms": group.ms}
            for group in group_causes(blamed)[:10]
            if len(group.frames) > 1
        ],
        "tree": flames and flames.tree(max(1, STRETCHES // files)),
    }


def _points(x: Column, y: Column) -> dict[str, Any]:
    return {"x": x.round(4).tolist(), "y": y.round(3).tolist()}


def _budget(log: FrameLog, timeline: _Timeline) -> dict[str, Any] | None:
    """The target period. A gap is where there was no target."""
    if log.period_ms is None or not (period := np.asarray(log.period_ms)).any():
        return None
    changes = np.flatnonzero(np.diff(period)) + 1
    at = timeline.with_edges(changes[:: len(changes) // FPS_WINDOWS + 1])
    points = timeline.steps(at, period[at])
    return {**points, "y": [ms or None for ms in points["y"]]}


def _fps(ms: Column, timeline: _Timeline) -> dict[str, Any]:
    """Frames over their time in each window, which is never a mean of rates."""
    starts = timeline.starts
    length_s = max(float(timeline.ends[-1] - starts[0]), 1e-3)
    window = max(min(0.5, length_s / 10), length_s / FPS_WINDOWS)
    firsts = np.searchsorted(starts, np.arange(starts[0], starts[-1] + 1e-9, window))
    # A freeze is a window of its own, or the frames before it would flatter it.
    freezes = np.flatnonzero(ms >= 500 * window)
    firsts = np.unique(np.concatenate([firsts, freezes, freezes + 1, timeline.resumes]))
    firsts = firsts[firsts < len(ms)]
    frames = np.diff(firsts, append=len(ms))
    return timeline.steps(firsts, 1000 * frames / np.maximum(np.add.reduceat(ms, firsts), 1e-3))


def _distribution(ms: Column, edges: Column) -> dict[str, Any]:
    counts, _ = np.histogram(np.maximum(ms, edges[0]), edges)
    return {"x": edges.round(4).tolist(), "y": [*counts.tolist(), 0]}


def _details(frame: SlowFrame | None, flames: Flames | None, in_full: bool) -> dict[str, Any]:
    if frame is None:
        return {}
    if not in_full:
        hint = "To see its zones and stack, write a page of this part, with --from and --to."
        return {"why": why(frame.cause), "left_out": hint}
    longest = sorted(frame.zones, key=lambda zone: -zone.ms)[:ZONES_SHOWN]
    stack = frame.cause.stack
    cuts = [
        f"Only the {which.format(shown)} of {count} are shown."
        for which, shown, count in (
            ("{} longest zones", ZONES_SHOWN, len(frame.zones)),
            ("{} innermost calls", STACK_SHOWN, len(stack)),
        )
        if count > shown
    ]
    return {
        "why": why(frame.cause),
        "left_out": " ".join(cuts),
        "profile": flames and flames.of_frame(frame.row),
        "stack_from": max(0, len(stack) - STACK_SHOWN) + 1,
        "zones": [["/".join(z.path), z.ms, z.calls] for z in frame.zones if z in longest],
        "stack": [where(site) for site in stack[-STACK_SHOWN:]],
    }
