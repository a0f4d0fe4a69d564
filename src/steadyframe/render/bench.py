"""What `bench` found, in words and as JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from steadyframe.analysis.bench import Bench, PairedHitch
from steadyframe.analysis.comparison import Comparison
from steadyframe.core.text import plural
from steadyframe.render import comparison

HITCHES_LISTED = 3


class Pictures(NamedTuple):
    """How the pictures of the two versions compare, with each other and with the play's."""

    frames: int
    first_difference: int | None = None
    reason: str | None = None
    files: tuple[Path, ...] = ()


def pictures_in_words(pictures: Pictures) -> Iterator[str]:
    if pictures.first_difference is None:
        yield f"Every picture is the same, in all {plural(pictures.frames, 'frame')}."
        return
    yield f"The pictures differ from frame {pictures.first_difference} on: {pictures.reason}."
    for path in pictures.files:
        yield f"  Saved {path}"


def in_words(bench: Bench | None, pictures: Pictures, against: str) -> Iterator[str]:
    if bench is None:
        yield from pictures_in_words(pictures)
        yield "No verdict. If only the art has changed, pass --allow-different-pictures."
        return
    result = bench.comparison
    yield from comparison.mean_verdict(result)
    yield from comparison.hitch_verdict(result.hitches)
    yield from _hitches("Shorter now", bench.gone)
    yield from _hitches("Longer now", bench.new)
    yield from pictures_in_words(pictures)
    yield (
        f"From {plural(bench.rounds, 'replay')} each of {against} (before) and the working tree "
        "(after). The display's cost is left out."
    )
    yield from comparison.moves_table(result.moved)


def as_json(bench: Bench | None, pictures: Pictures, max_slowdown: float | None) -> dict[str, Any]:
    if bench is None:
        others = ("before_runs", "after_runs", "covers_run_to_run_noise", "limit", "hitch_frames")
        judged: dict[str, Any] = dict.fromkeys((*Comparison._fields, *others))
    else:
        runs = range(bench.rounds)
        judged = comparison.as_json(bench.comparison, runs, runs, max_slowdown)
        judged["hitch_frames"] = {
            "gone": [each._asdict() for each in bench.gone],
            "new": [each._asdict() for each in bench.new],
        }
    return {
        **judged,
        "frames": pictures.frames,
        "same_pictures": pictures.first_difference is None,
        "first_difference": pictures.first_difference,
        "reason": pictures.reason,
        "pictures": list(map(str, pictures.files)),
    }


def _hitches(label: str, hitches: list[PairedHitch]) -> Iterator[str]:
    if hitches:
        listed = ", ".join(
            f"{each.frame} ({each.before_ms:.0f} to {each.after_ms:.0f} ms of work)"
            for each in hitches[:HITCHES_LISTED]
        )
        more = f" and {len(hitches) - HITCHES_LISTED} more" if len(hitches) > HITCHES_LISTED else ""
        yield f"  {label}: {'frames' if len(hitches) > 1 else 'frame'} {listed}{more}."
