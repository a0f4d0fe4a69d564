"""Makes up for a sampler that has no processor of its own.

Such a sampler gets its turn once the game has used up a slice of time, or has stopped to wait. It
sees the start of a frame far more rarely than the end, yet each sample is true of the moment at
which it was taken. So ordinary frames are cut into equal parts, and the samples in a part share
all the time that has passed there since it was last seen.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from steadyframe.capture.model import Sample

# With more, some would go unseen for long. With fewer, one part would be seen unevenly.
PARTS = 6
# The sampler is tardy while it is late for this share of its last samples.
TARDY_SHARE, REMEMBERED = 0.2, 64


class Sighting(NamedTuple):
    """One sample. Times are microseconds from the start of its frame."""

    due: int
    taken: int
    in_call: bool
    """It came late, and at the end of a call."""
    was_tardy: bool | None
    """None if it was late, but one call or operation of the game's may have kept it waiting."""
    samples: list[Sample]
    """What its weight was shared among."""

    @property
    def stack(self) -> int:
        """0 if it fell in steadyframe's own code."""
        return max((sample.stack for sample in self.samples), default=0)

    @property
    def us(self) -> int:
        return sum(sample.us for sample in self.samples)

    def weighing(self, us: float) -> list[Sample]:
        ratio = us / self.us
        return [
            each._replace(us=round(each.us * ratio), off_us=round(each.off_us * ratio))
            for each in self.samples
        ]


class Sightings(NamedTuple):
    """Those of one frame."""

    work_ended: int
    each: list[Sighting]

    @property
    def samples(self) -> list[Sample]:
        return [sample for sighting in self.each for sample in sighting.samples]


class Coverage:
    """Of one loop."""

    def __init__(self) -> None:
        self._were_tardy: deque[bool] = deque(maxlen=REMEMBERED)
        self._unseen_us = [0.0] * PARTS
        self._last_seen: list[int | None] = [None] * PARTS

    def samples_of(self, frames: Sequence[Sightings]) -> list[Sample]:
        """Give it each ordinary frame once, in order."""
        self._were_tardy.extend(
            each.was_tardy
            for frame in frames
            for each in frame.each
            if 0 <= each.due < frame.work_ended and each.was_tardy is not None
        )
        if not frames or sum(self._were_tardy) <= TARDY_SHARE * len(self._were_tardy):
            self._unseen_us = [0.0] * PARTS
            return [sample for frame in frames for sample in frame.samples]
        waits = [each for frame in frames for each in frame.each if each.taken >= frame.work_ended]
        return [*self._evened_out(frames), *(sample for each in waits for sample in each.samples)]

    def _evened_out(self, frames: Sequence[Sightings]) -> Iterator[Sample]:
        lengths = sorted(frame.work_ended for frame in frames)
        usual, total = lengths[len(lengths) // 2], sum(lengths)
        seen_in: defaultdict[int, list[Sighting]] = defaultdict(list)
        for length, sightings in frames:
            # Our own calls to the system are where such a sampler most often gets its turn.
            for each in (each for each in sightings if each.taken < length and each.stack):
                for part in self._parts_shown_by(each, length):
                    seen_in[part].append(each)
                if each.in_call and length > usual:
                    # A call that few frames make has no part of its own, but draws them out.
                    extra = each.us * min(1, (length - usual) / max(1, each.taken - each.due))
                    total -= round(extra)
                    yield from each.weighing(extra)
        self._unseen_us = [unseen + max(0, total) / PARTS for unseen in self._unseen_us]
        for part, sightings in seen_in.items():
            for each in sightings:
                yield from each.weighing(self._unseen_us[part] / len(sightings))
            self._unseen_us[part] = 0.0

    def _parts_shown_by(self, sighting: Sighting, length: int) -> list[int]:
        """A call that keeps the GIL is seen only at its end, so it is also given the parts that
        the sample waited through, unless something else was seen there."""
        last = sighting.taken * PARTS // length
        first = max(0, sighting.due) * PARTS // length if sighting.in_call else last
        self._last_seen[last] = sighting.stack
        waited = [at for at in range(first, last) if self._last_seen[at] in (None, sighting.stack)]
        return [*waited, last]
