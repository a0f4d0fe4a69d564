"""Turns one thread's finished frames into the rows of a capture. This is the part that takes
time, so it is done while the game is idle."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from weakref import WeakKeyDictionary

from steadyframe.capture.codec import Row
from steadyframe.capture.model import Collection, Fact, Pause, PauseKind
from steadyframe.core.clock import MICROSECOND, MILLISECOND
from steadyframe.recording.batch import Batch, added_up
from steadyframe.recording.callers import Scene
from steadyframe.recording.frames import Frame, Track
from steadyframe.recording.garbage import RawCollection
from steadyframe.recording.sampling.coverage import Sightings
from steadyframe.recording.sampling.sampler import RawSample
from steadyframe.recording.sampling.weighing import Taken, Weigher, taken_between, thinned
from steadyframe.recording.usage import NO_USAGE
from steadyframe.recording.zones import harvest

# A `while` or `for` that the game leaves sooner is part of the loop that came before.
FRAMES_TO_SETTLE = 5
NOTABLE_PAUSE = 100 * MILLISECOND
SAMPLES_A_PAUSE = 24


class Loops:
    """One track's frames, sorted by the scenes that they came from."""

    def __init__(self) -> None:
        self.batches: dict[Scene | None, Batch] = {}
        self.batch: Batch | None = None
        self.newcomer: Scene | None = None
        self.unsettled: list[tuple[Row, Sightings]] = []


class RowMaker:
    def __init__(
        self,
        origin: int,
        numbers: Iterator[int],
        weigher: Weigher,
        samples: Sequence[RawSample],
        collections: deque[RawCollection],
    ) -> None:
        self.unwritten: dict[Batch, Track] = {}
        self.pauses: list[Pause] = []
        self.newest: deque[tuple[Track, Row]] = deque(maxlen=0)
        """Replace it to be given each row."""
        self.on_added: Callable[[Batch], None] = lambda _batch: None
        self._origin = origin
        self._skipped_us = 0
        self._numbers = numbers
        self._weigher = weigher
        self._samples = samples
        self._collections = collections
        self._loops: WeakKeyDictionary[Track, Loops] = WeakKeyDictionary()

    def batch_of(self, track: Track) -> Batch | None:
        loops = self._loops.get(track)
        return None if loops is None else loops.batch

    def busiest(self) -> tuple[Track, list[Row]] | None:
        """The track that has worked most since the last write, and its rows."""
        found = [(track, batch.rows) for batch, track in self.unwritten.items()]
        return max(found, key=lambda each: sum(row.work for row in each[1]), default=None)

    def add(self, track: Track, frame: Frame) -> None:
        for start, end in frame.menus:
            self._note_pause("menu", start, end)
        if not frame.counts:
            self._note_pause("between loops", frame.start, frame.end)
            return
        loops = self._loops.get(track) or self._loops.setdefault(track, Loops())
        # A `Loop` numbers its own frames, so it stays one loop wherever it is used.
        scene = None if track.source == "loop" else frame.scene
        if scene is not loops.newcomer:
            self._settle(track, loops)
        seen = self._sightings(track, frame)
        row = self._row(frame, seen)
        loops.unsettled.append((row, seen))
        self.newest.append((track, row))
        loops.newcomer = scene
        if (
            scene in loops.batches
            or loops.batch is None
            or len(loops.unsettled) == FRAMES_TO_SETTLE
        ):
            if scene not in loops.batches:
                loops.batches[scene] = self._new_batch(track, scene, loops)
            loops.batch = loops.batches[scene]
        loops.batch.work_measured &= frame.measured
        loops.batch.cpu_measured &= frame.usage is not NO_USAGE
        if scene in loops.batches:
            self._settle(track, loops)

    def settle_all(self) -> None:
        for track, loops in list(self._loops.items()):
            self._settle(track, loops)

    def add_pause(self, kind: PauseKind, start: int, end: int, taken: list[Taken]) -> None:
        samples = added_up(self._weigher.plain(taken))
        start_us = max(0, start - self._origin) // MICROSECOND
        self.pauses.append(Pause(kind, start_us, (end - start) // MICROSECOND, samples))

    def _note_pause(self, kind: PauseKind, start: int, end: int) -> None:
        if end - start >= NOTABLE_PAUSE:
            taken = thinned(taken_between(self._samples, start, end), SAMPLES_A_PAUSE)
            self.add_pause(kind, start, end, taken)

    def _settle(self, track: Track, loops: Loops) -> None:
        if loops.unsettled and loops.batch is not None:
            for row, seen in loops.unsettled:
                loops.batch.add(row, seen)
                self.on_added(loops.batch)
            loops.unsettled.clear()
            self.unwritten[loops.batch] = track

    def _new_batch(self, track: Track, scene: Scene | None, loops: Loops) -> Batch:
        name = track.name
        if scene is not None and (scene.own or track.source == "clock"):
            has_twin = any(other and other.code is scene.code for other in loops.batches)
            place = f"{scene.name[:-1]}:{scene.line})" if has_twin else scene.name
            name = place if track.source in ("clock", "sleep") else f"{name} in {place}"
        return Batch(next(self._numbers), track.source, name, track.first_index)

    def _sightings(self, track: Track, frame: Frame) -> Sightings:
        taken = taken_between(self._samples, frame.start, frame.end, frame.usage.process_cpu)
        taken = [each for each in taken if _counts(each.raw.time, frame)]
        if track.waits_with_gil:
            taken = [each for each in taken if frame.start <= each.raw.due <= frame.rested]
        return self._weigher.of_frame(frame, taken)

    def _row(self, frame: Frame, seen: Sightings) -> Row:
        start = (frame.start - self._origin) // MICROSECOND
        excused = frame.excused_time() // MICROSECOND
        interval = max(0, (frame.end - self._origin) // MICROSECOND - start - excused)
        work = interval if frame.work is None else min(interval, frame.work // MICROSECOND)
        at_rest = frame.usage_at_end if frame.work is None else frame.usage_at_rest
        cpu = work if frame.excused else (at_rest.cpu - frame.usage.cpu) // MICROSECOND
        facts, collections = frame.facts, self._collections_in(frame)
        if len(frame.tick_callers) > 1:
            facts += [Fact("tick", caller.stack) for caller in frame.tick_callers]
        if frame.presents > 1:
            facts += [Fact("present", each.stack, n) for each, n in frame.present_callers.items()]
        start += self._skipped_us
        # The recorder's time inside a menu has been taken off already, with the menu.
        skipped = max(frame.skipped, frame.skipped_work + (work - interval) * MICROSECOND)
        self._skipped_us += skipped // MICROSECOND
        return Row(
            start=start,
            interval=interval + skipped // MICROSECOND,
            work=work + frame.skipped_work // MICROSECOND,
            late=max(0, frame.late) // MICROSECOND,
            period=round(frame.period / MICROSECOND, 3) or 0,
            idle=max(0, min(frame.idle // MICROSECOND, interval - work)),
            vsync=max(0, min(frame.vsync // MICROSECOND, interval - work)),
            cpu=max(0, cpu),
            own=max(0, frame.own) // MICROSECOND,
            ticks=frame.ticks,
            presents=frame.presents,
            collections=collections,
            zones=[
                (path, max(0, first - frame.start) // MICROSECOND, total // MICROSECOND, calls)
                for path, first, total, calls in harvest(frame.zones)
            ],
            facts=facts,
            samples=seen.samples,
        )

    def _collections_in(self, frame: Frame) -> list[Collection]:
        found: dict[int, Collection] = {}
        # By index, since another thread may append; that can only show a collection again.
        for back in range(1, len(self._collections) + 1):
            end, took, generation, freed, stack = self._collections[-back]
            if end <= frame.start:
                break
            if end <= frame.end and _counts(end, frame) and end not in found:
                if stack and self._weigher.is_ours(stack):
                    frame.own += took  # Our allocations set it off, and the game's might not have.
                    continue
                if stack:
                    frame.facts.append(Fact("gc", self._weigher.number(stack), freed))
                began = max(0, end - took - frame.start)
                found[end] = Collection(began // MICROSECOND, took // MICROSECOND, generation)
        return list(reversed(found.values()))


def _counts(time: int, frame: Frame) -> bool:
    return not any(start < time <= end for start, end in frame.excused)
