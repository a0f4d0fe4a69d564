"""Keeps the times of the frames that are not yet in the capture where another process can reach
them. A game that is killed, crashes in native code or hangs with the GIL cannot write them."""

import marshal
import mmap
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from steadyframe.capture import codec
from steadyframe.capture.codec import Row
from steadyframe.capture.model import Capture
from steadyframe.recording.batch import Batch

SIZE = 256 * 1024
# Each entry follows its length, and a length of 0 ends them.
LENGTH = struct.Struct("I")
NUMBERS = Row._fields.index("collections")


class Unwritten:
    """Shared memory, so that a frame costs the game no call to the system."""

    def __init__(self, file: Path) -> None:
        with file.open("x+b") as opened:
            opened.truncate(SIZE)
            self._memory = mmap.mmap(opened.fileno(), SIZE)
        self._end = 0

    def add_newest(self, batch: Batch) -> None:
        loop = batch.number, batch.source, batch.name
        index = batch.first + len(batch.rows) - 1
        measured = batch.work_measured, batch.cpu_measured
        entry = marshal.dumps((loop, index, measured, batch.rows[-1][:NUMBERS]))
        start = self._end + LENGTH.size
        end = start + len(entry)
        if end + LENGTH.size <= SIZE:
            self._memory[start : end + LENGTH.size] = entry + LENGTH.pack(0)
            LENGTH.pack_into(self._memory, self._end, len(entry))  # Last, in case of a kill.
            self._end = end

    def clear(self) -> None:
        self._end = 0
        LENGTH.pack_into(self._memory, 0, 0)


def missing_lines(file: Path, capture: Capture) -> Iterator[codec.Line]:
    """What an ended game left in that file, as far as it carries on from the capture."""
    by_loop = defaultdict(list)
    with file.open("rb") as entries:
        while length := LENGTH.unpack(entries.read(LENGTH.size))[0]:
            loop, *entry = marshal.loads(entries.read(length))
            by_loop[loop].append(entry)
    next_index = {loop.id: loop.first_index + loop.frames for loop in capture.loops}
    for loop, found in by_loop.items():
        indexes, measured, times = zip(*found, strict=True)
        if next_index.get(loop[0], indexes[0]) == indexes[0]:
            rows = [Row._make((*each, [], [], [], [])) for each in times]
            yield codec.batch(loop, indexes[0], rows, {}, [], measured[-1])
