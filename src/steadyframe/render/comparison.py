"""A comparison in words and as JSON, for the terminal and the page."""

from collections.abc import Iterator, Sequence, Sized
from statistics import mean
from typing import Any

from steadyframe.analysis.comparison import NOTABLE_FPS_PCT, Comparison
from steadyframe.analysis.figures import FIGURES
from steadyframe.analysis.hitch_changes import HitchChange, Hitches
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.moves import Move
from steadyframe.analysis.scenes import pair_loops
from steadyframe.core.text import plural
from steadyframe.render.causes import what

SHOWN = ("mean_fps", "low_1pct_fps", "p99_ms", "max_ms", "hitches", "work_p99_ms")
CHANGES_LISTED = 5
NOTABLE_STOPS_PCT = 10
SAME_PLAY = "Unless your change did that, record the same play on both sides."
MORE_RUNS = "Record three or more runs a side to see a smaller change."


def in_words(
    result: Comparison, before: Sequence[FrameLog], after: Sequence[FrameLog]
) -> Iterator[str]:
    yield from verdicts(result)
    yield from basis(result, len(before), len(after))
    yield from figures_table(*pair_loops(before, after).sides[0])
    yield from moves_table(result.moved)


def verdicts(result: Comparison) -> list[str]:
    """A doubt about the scenes comes first, and then the verdict that has something to say."""
    of_mean, of_hitches = list(mean_verdict(result)), list(hitch_verdict(result.hitches))
    lines = list(_doubts(result))
    if result.verdict == "no-clear-change" != result.hitches.verdict:
        lines += of_hitches + of_mean
    else:
        lines += of_mean + of_hitches
    for other in result.worse_loops:
        lines.append(f"The loop in {other.loops[-1]} got worse:")
        lines += (f"  {line}" for line in verdicts(other))
    return lines


def mean_verdict(result: Comparison) -> Iterator[str]:
    low, high = result.interval_pct
    verdict = result.verdict.replace("-", " ").capitalize()
    metric = "work a frame" if result.metric == "work_ms" else "mean frame time"
    yield (
        f"{verdict}: {metric} went from {result.before_ms:.2f} to {result.after_ms:.2f} ms, "
        f"{result.change_pct:+.1f}% (95% interval {low:+.1f}% to {high:+.1f}%)."
    )
    if result.verdict == "no-clear-change":
        reason = "within the noise" if result.is_within_noise else "too small to matter"
        yield f"  That is {reason}."
    if result.by_waiting:
        yield "  The change is in how long each frame waits, more than in its work."
    if max(result.stopped_pct) >= NOTABLE_STOPS_PCT:
        shares = "{:.0f}% of that before and {:.0f}% after".format(*result.stopped_pct)
        yield f"  The machine was busy, and took {shares}. Close other programs and record again."
    fps_pct = result.fps_change_pct
    agrees = result.verdict == ("faster" if fps_pct > 0 else "slower")
    if result.metric == "work_ms" and abs(fps_pct) >= NOTABLE_FPS_PCT and not agrees:
        yield "  The mean FPS, though, went from {:.1f} to {:.1f}.".format(*result.fps)


def hitch_verdict(hitches: Hitches) -> Iterator[str]:
    within = f" in the first {hitches.first_s:.1f} s of each run" if hitches.first_s else ""
    if not hitches.before and not hitches.after:
        yield f"The game caused no hitches on either side{within}."
        return
    lead = {
        "better": "Hitches got better",
        "worse": "Hitches got worse",
        "no-clear-change": "No clear change in hitches",
    }
    yield f"{lead[hitches.verdict]}{within}: {_from_to(hitches)}."
    for change in hitches.changes[:CHANGES_LISTED]:
        if change.cause.kind != "unknown":
            went = "Gone" if not change.after else "Better"
            came = "New" if not change.before else "Worse"
            label = went if change.after_ms < change.before_ms else came
            yield f"  {label}: {what(change.cause)}, {_from_to(change)}."


def basis(result: Comparison, before_runs: int, after_runs: int) -> Iterator[str]:
    yield f"From {plural(before_runs, 'run')} before and {after_runs} after."
    if result.loops:
        names = " and ".join(result.loops)
        yield f"The main verdict is for the loop in {names}; --loop picks another."
    if result.method == "blocks":
        yield f"The interval allows for the usual noise between runs. {MORE_RUNS}"


def figures_table(before: Sequence[FrameLog], after: Sequence[FrameLog]) -> Iterator[str]:
    yield from ("", f"  {'Mean of the runs':<16}{'before':>14}{'after':>14}")
    for name in SHOWN:
        sides = [[log.figures()[name] for log in side] for side in (before, after)]
        if None not in sides[0] + sides[1]:
            values = (FIGURES[name].show(round(mean(side), 2)) for side in sides)
            yield f"  {FIGURES[name].label:<16}" + "".join(f"{value:>14}" for value in values)


def moves_table(moved: Sequence[Move]) -> Iterator[str]:
    if moved:
        yield from ("", "What moved, in ms a frame", "   before    after")
        for move in moved:
            yield f"  {move.before_ms:7.2f}  {move.after_ms:7.2f}  {label_of(move)}"


def label_of(move: Move) -> str:
    return f"zone {move.name}" if move.kind == "zone" else move.name


def limit_in_words(result: Comparison, max_slowdown_pct: float) -> str:
    limit = f"--max-slowdown {max_slowdown_pct:g}"
    doubt = f"Over {limit}, but that may be noise. Record more runs a side to tell."
    if result.unlike:
        doubt = f"Cannot judge {limit}, because the two sides did not play the same part."
    return {
        "met": f"Within {limit}.",
        "missed": f"MISSED {limit}.",
        "unknown": doubt,
    }[result.against_limit(max_slowdown_pct)]


def as_json(
    result: Comparison,
    before: Sized,
    after: Sized,
    max_slowdown_pct: float | None = None,
) -> dict[str, Any]:
    hitches, scenes = result.hitches, result.scenes
    changes = [{**each._asdict(), "cause": what(each.cause)} for each in hitches.changes]
    return {
        **result._asdict(),
        "moved": [move._asdict() for move in result.moved],
        "hitches": {**hitches._asdict(), "changes": changes},
        "scenes": scenes and {k: list(map(label_of, v)) for k, v in scenes._asdict().items()},
        "worse_loops": [as_json(o, before, after, max_slowdown_pct) for o in result.worse_loops],
        "before_runs": len(before),
        "after_runs": len(after),
        "covers_run_to_run_noise": result.method != "blocks",
        "limit": None if max_slowdown_pct is None else result.against_limit(max_slowdown_pct),
    }


def _from_to(hitches: Hitches | HitchChange) -> str:
    def side(count: float, ms: float) -> str:
        return f"{round(count, 1):g} a run ({ms:,.0f} ms lost)" if count else "none"

    old, new = side(hitches.before, hitches.before_ms), side(hitches.after, hitches.after_ms)
    return f"from {old} to {new}"


def _doubts(result: Comparison) -> Iterator[str]:
    if result.unmatched_loop:
        evidence = f"not every run has enough of the loop in {result.unmatched_loop}"
    elif result.scenes:
        evidence = ", and ".join(
            f"{label_of(parts[0])} was seen only {side}"
            for parts, side in zip(result.scenes, ("before", "after"), strict=True)
            if parts
        )
    else:
        return
    yield f"These look like different scenes: {evidence}. {SAME_PLAY}"
