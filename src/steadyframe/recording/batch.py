"""Half a second of one loop's frames, on their way to the file."""

import math
from collections.abc import Iterable

from steadyframe.capture import codec
from steadyframe.capture.codec import Row
from steadyframe.capture.model import Activity, Sample, Source
from steadyframe.recording.sampling.coverage import Coverage, Sightings

# Looser than the hitch rule, which also looks at frames that are still to come.
SUSPECT_RATIO, SUSPECT_EXCESS_US = 1.3, 3000
MOST_SUSPECTS = 16
FRAMES_TO_JUDGE_BY, EARLIER_FRAMES = 5, 15


class Batch:
    def __init__(self, number: int, source: Source, name: str, first: int) -> None:
        self.number, self.source, self.name, self.first = number, source, name, first
        self.rows: list[Row] = []
        self.work_measured = self.cpu_measured = True
        self.typical_us = math.inf
        """Of the frames last written."""
        self._earlier: list[int] = []
        self._seen: list[Sightings] = []
        self._coverage = Coverage()

    def add(self, row: Row, seen: Sightings) -> None:
        self.rows.append(row)
        self._seen.append(seen)

    def take_line(self) -> codec.Line:
        """The rows so far, which are then forgotten."""
        suspects = self._suspects()
        others = [seen for at, seen in enumerate(self._seen) if at not in suspects]
        ordinary = added_up(self._coverage.samples_of(others))
        slow = {at: added_up(self.rows[at].samples) for at in suspects}
        loop = self.number, self.source, self.name
        measured = self.work_measured, self.cpu_measured
        line = codec.batch(loop, self.first, self.rows, slow, ordinary, measured)
        self._earlier = [*self._earlier, *map(_busy, self.rows)][-EARLIER_FRAMES:]
        self.typical_us = _median(self._earlier)
        self.first, self.rows, self._seen = self.first + len(self.rows), [], []
        return line

    def _suspects(self) -> set[int]:
        """The rows that may turn out to be hitches, which keep samples of their own."""
        typical = min(_median(map(_busy, self.rows)), self.typical_us)
        if len(self.rows) < FRAMES_TO_JUDGE_BY and self.typical_us == math.inf:
            typical = 0
        limit = max(typical * SUSPECT_RATIO, typical + SUSPECT_EXCESS_US)
        slow = [
            (busy, at)
            for at, row in enumerate(self.rows)
            if (busy := _busy(row)) >= limit and busy >= row.period * SUSPECT_RATIO
        ]
        return {at for _, at in sorted(slow)[-MOST_SUSPECTS:]}


def _busy(row: Row) -> int:
    return row.interval - row.idle


def _median(values: Iterable[int]) -> float:
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2]


def added_up(samples: Iterable[Sample]) -> list[Sample]:
    totals: dict[tuple[Activity, int], tuple[int, int]] = {}
    for us, off_us, activity, stack in samples:
        so_far = totals.get((activity, stack), (0, 0))
        totals[activity, stack] = so_far[0] + us, so_far[1] + off_us
    return [Sample(*times, *key) for key, times in totals.items()]
