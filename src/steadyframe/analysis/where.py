"""The stretches of a run in which a function ran."""

from itertools import chain, pairwise

from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.capture.model import LoopCapture, Samples

# A light function is sampled only now and then. A gap is taken for a run of bad luck unless this
# many samples would have been expected in it.
TELLING_ABSENCE, US_A_SAMPLE = 4, 6000


def where_it_ran(log: FrameLog, function: str) -> FrameLog:
    """`function` is a name such as `update` or `Boss.update`, or a zone's."""
    if (capture := log.capture) is None:
        raise LogError(f"{log.path}: only a capture knows which functions ran")
    stacks = capture.stacks
    is_it = [f".{site.function}".endswith(f".{function}") for site in stacks.sites]
    through = [False]
    for caller, site in stacks.links[1:]:
        through.append(through[caller] or is_it[site])

    def positions(turn: FrameLog) -> list[int]:
        rows = set() if turn.loop is None else _rows(turn.loop, function, through)
        return [at for at, row in enumerate(turn.rows) if row in rows]

    kept = log.narrowed(positions, f"in which {function} was seen; `explain` lists the functions")
    # A hitch stays one. Among only the frames that saved the game, none would stand out.
    hitch_rows = {turn.loop: {turn.rows[at] for at in turn.hitches} for turn in log.every_turn}
    for turn in kept.every_turn:
        rows = hitch_rows[turn.loop]
        vars(turn)["hitches"] = [at for at, row in enumerate(turn.rows) if row in rows]
    return kept


def _rows(loop: LoopCapture, function: str, through: list[bool]) -> set[int]:
    zoned = [zone.rows for path, zone in loop.zones.items() if path[-1] == function]
    if zoned:
        return set(chain(*zoned))
    if loop.name.partition(" (")[0].rpartition(" ")[2] == function:
        return set(range(loop.frames))

    def us_in(samples: Samples) -> int:
        return sum(us for us, _, _, stack in samples if through[stack])

    seen = [us_in(stretch.samples) for stretch in loop.stretches]
    for row, samples in loop.samples.items():
        seen[loop.stretch_of(row)] += us_in(samples)
    found = [at for at, us in enumerate(seen) if us]
    if found:
        samples_a_stretch = sum(seen) / US_A_SAMPLE / (found[-1] - found[0] + 1)
        for before, after in list(pairwise(found)):
            if (after - before - 1) * samples_a_stretch < TELLING_ABSENCE:
                found += range(before + 1, after)
    spans = (loop.stretches[at] for at in found)
    return {row for stretch in spans for row in range(stretch.first, stretch.end)}
