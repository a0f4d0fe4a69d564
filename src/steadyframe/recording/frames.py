"""Turns one thread's marks into frames. A plain state machine: it is handed every time."""

from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args
from weakref import WeakSet

from steadyframe.capture.model import Fact, Source
from steadyframe.core.clock import MILLISECOND
from steadyframe.recording.callers import Caller, Scene
from steadyframe.recording.sampling.sites import RawStack
from steadyframe.recording.usage import NO_USAGE, Usage
from steadyframe.recording.zones import Node, ZoneTree

# "events" hands the game its input, where "pump" only keeps the window alive. A "wait" is for the
# next frame, "input" is a wait for the player, and "own" is the recorder's own work.
Kind = Literal["code", "present", "events", "pump", "sleep", "wait", "input", "own"]

# How long a better source of frames must be silent before a worse one is listened to.
SILENCE = 250 * MILLISECOND
LONGEST_REST = 5000 * MILLISECOND
LIMITER, UNCAPPED_CLOCK, PRESENTING, TIMER = range(4)
RANKS = {"call": LIMITER - 1, "loop": LIMITER, "present": PRESENTING}
# A menu keeps taking the player's input, and does little between two presents.
MENU_WORK, MENU_LOOKS = 20 * MILLISECOND, 5


class Doing(NamedTuple):
    """A hooked call that a thread is inside."""

    kind: Kind
    name: str


CODE, OWN = Doing("code", ""), Doing("own", "")


class Frame:
    """Times are nanoseconds."""

    work: int | None = None
    """None until the work has ended."""
    period = 0.0
    """The target for this interval, or 0."""
    idle = vsync = own = presents = ticks = 0
    skipped = skipped_work = 0
    """What a replay's waits add to the real time, and the part that would have been work."""
    counts = measured = True
    follows_pause = sleep_is_waiting = False
    moves: frozenset[tuple[Caller, int]] = frozenset()
    """The sprites that have shown themselves, and from where."""
    scene: Scene | None = None
    usage_at_rest = usage_at_end = NO_USAGE

    def __init__(
        self, start: int, late: int, spent: dict[Kind, int], usage: Usage, zones: Node
    ) -> None:
        self.start = self.end = self.rested = start
        self.late = late
        self.spent = spent.copy()
        """What the thread had spent on each kind of call when the frame began."""
        self.running_totals = spent
        self.usage = usage
        self.zones = zones
        self.excused: list[tuple[int, int]] = []
        self.menus: list[tuple[int, int]] = []
        self.facts: list[Fact] = []
        self.awaits: list[tuple[int, RawStack]] = []
        """When the task that does the work began to wait, and where."""
        self.tick_callers: list[Caller] = []
        """Of the ticks that had a cap."""
        self.present_callers: dict[Caller, int] = {}

    def excused_time(self) -> int:
        return sum(end - start for start, end in self.excused) if self.excused else 0


class Track:
    """One source of frames, such as a `Loop`, a window or a timer."""

    def __init__(self, source: Source, name: str, first_index: int = 0) -> None:
        self.source = source
        self.name = name
        self.first_index = first_index
        self.vsync = False
        self.waits_with_gil = False
        """So a sample that falls due in a wait is taken in the next frame, and says nothing."""
        self.scene: Scene | None = None
        """The `while` or `for` that these frames now come from."""
        self.frame: Frame | None = None
        self.previous: Frame | None = None
        self.interrupted_at: int | None = None
        self.frames_before_interruption = 0


class FrameTracker:
    def __init__(
        self, now: int, zones: ZoneTree, read_usage: Callable[[], Usage] = lambda: NO_USAGE
    ) -> None:
        self.doing = CODE
        self.current: Track | None = None
        """The track that drives the screen."""
        self.ended: deque[tuple[Track, Frame]] = deque()
        self.last_sign = now
        """When the thread last began or ended a frame, presented, or took input."""
        self.omits_own_time = False
        """In a replay no player waits for the recorder, so its time is in no frame."""
        self._zones = zones
        self._open: WeakSet[Track] = WeakSet()
        self._read_usage = read_usage
        self._doing_since = now
        self._spent: dict[Kind, int] = dict.fromkeys(get_args(Kind), 0)
        self._current_rank = TIMER
        self._frames = self._last_start = self._muted_until = 0
        self._looks = self._pauses = self._pauses_at_present = 0
        self._menu = (0, 0, 0)
        self._worked_at_present = 0
        self._last_tick: Caller | None = None
        self._last_tick_capped = False
        self._looked_from: object = None
        self._looked_before_from: object = None

    def switch(self, doing: Doing, now: int) -> Doing:
        """The thread has entered or left a hooked call. Returns what it was doing."""
        before, self.doing = self.doing, doing
        self._spent[before.kind] += now - self._doing_since
        self._doing_since = now
        if doing.kind in ("events", "input") or before.kind == "input":
            self._looks += 1
            self.last_sign = now
        self._pauses += doing.kind not in ("code", "present", "own")
        return before

    def usage(self) -> Usage:
        return self._read_usage()

    @property
    def own_time(self) -> int:
        return self._spent["own"]

    def looked(self, place: object) -> None:
        """The game is about to read its events at this place in its code."""
        self._looked_from = place

    def skip(self, duration: int) -> None:
        """The wait that the thread is in takes no real time, but is to count as if it had."""
        if self.current is not None and (frame := self.current.frame) is not None:
            frame.skipped += duration
            if frame.work is None and self.doing.kind == "sleep" and not frame.sleep_is_waiting:
                frame.skipped_work += duration

    def note(self, fact: Fact, track: Track | None = None) -> None:
        track = track or self.current
        if track is not None and track.frame is not None:
            track.frame.facts.append(fact)

    def ends_frame(self, track: Track, caller: Caller, *, capped: bool) -> bool:
        """A clock is about to tick. False if it is a second tick on one way round the loop."""
        last, last_capped = self._last_tick, self._last_tick_capped
        looked, looked_before = self._looked_from, self._looked_before_from
        self._last_tick, self._last_tick_capped = caller, capped
        self._looked_from, self._looked_before_from = None, looked
        frame, previous = track.frame, track.previous
        if frame is None:
            return True
        went_round = (
            frame.presents > 0
            or last is None
            or caller is last
            or caller in frame.tick_callers
            or (caller.scene is not last.scene and None not in (caller.scene, last.scene))
            or (looked is not None and looked == looked_before)
        )
        # Two capped ticks might also be two frames, of which one had nothing new to show. It
        # takes a game that presents, and that reads its events once a round, to tell.
        tells = previous is not None and previous.presents and (looked or looked_before)
        if capped:
            frame.tick_callers.append(caller)
        frame.ticks += 1
        if went_round:
            return True
        return not tells if capped == last_capped else frame.ticks > 1

    def presented(
        self, track: Track, caller: Caller | None, now: int, sprite: int | None = None
    ) -> bool:
        """The game has presented, or a `sprite` has as it moved. False if that only adds to the
        picture that it last showed."""
        self.last_sign = now
        paused, self._pauses_at_present = self._pauses != self._pauses_at_present, self._pauses
        frame = track.frame
        is_part = (
            frame is not None
            and frame.follows_pause
            and not paused
            and caller is not None
            and (caller.in_inner_loop or caller not in frame.present_callers)
        )
        move = None if caller is None or sprite is None else (caller, sprite)
        if frame is not None and caller is not None:
            loop, first = caller.outermost_loop, next(iter(frame.present_callers), caller)
            stayed = loop is not None and loop == first.outermost_loop
            if move is not None:  # The game has gone round when the same line moves it again.
                is_part = stayed and not paused and move not in frame.moves
            if not (stayed or is_part) and len(frame.moves) > 1:
                track.frame = None  # That loop never went round: it set the sprites up.
        if not is_part:
            track.scene = (caller and caller.scene) or track.scene
            self.work_ended(track, now)
            self.frame_started(track, now, 0, None)
            if track.frame is not None:
                track.frame.follows_pause = paused
        if move is not None and track.frame is not None:
            track.frame.moves |= {move}
        for each in (track,) if self.current in (track, None) else (track, self.current):
            if each is not None and (frame := each.frame) is not None:
                frame.presents += 1
                if caller is not None:
                    frame.present_callers[caller] = frame.present_callers.get(caller, 0) + 1
        return not is_part

    def frame_started(
        self, track: Track, now: int, period: float, late: int | None, *, counts: bool = True
    ) -> None:
        """`period` is the target for the interval that ends now, or 0. That interval is no frame
        unless it `counts`."""
        self.last_sign = now
        rank = _rank(track.source, period)
        menu_since = self._menu_since(track, now) if rank == PRESENTING else None
        if rank > self._current_rank and now < self._muted_until and track is not self.current:
            track.frame = None
            return
        spent, usage = self._spent, self._read_usage()
        if (frame := track.frame) is not None:
            self._take_over(track, frame)
            frame.end, frame.period, frame.usage_at_end = now, period, usage
            frame.scene, frame.counts = track.scene, counts
            frame.idle = spent["input"] - frame.spent["input"]
            frame.own = spent["own"] - frame.spent["own"]
            if self.omits_own_time:
                frame.skipped, frame.own = frame.skipped - frame.own, 0
            if late is None and period:
                late = max(0, round(now - frame.start - frame.excused_time() - frame.idle - period))
            self.ended.append((track, frame))
        self._take_turn(track, now, rank, period, menu_since)
        if frame is None:
            self._open.add(track)
        track.previous = frame
        track.frame = Frame(now, late or 0, spent, usage, self._zones.restart())
        track.frame.sleep_is_waiting = (
            rank in (UNCAPPED_CLOCK, PRESENTING) or track.source == "update"
        )

    def work_ended(self, track: Track, now: int, *, measured: bool = True) -> None:
        frame = track.frame
        if frame is None:
            if track.source == "clock" and self.current is not None:
                self._interrupt(self.current, now)  # A nested loop's first wait.
            return
        if frame.work is not None:
            return
        self.last_sign = now
        self._take_over(track, frame)
        if track.interrupted_at is not None:
            # Another loop ran inside this frame, as a menu does inside a level.
            if self._frames - track.frames_before_interruption > 1:
                frame.menus.append((track.interrupted_at, self._last_start))
                frame.excused += frame.menus[-1:]
            track.interrupted_at = None
        spent, before = self._spent, frame.spent
        waited = spent["wait"] + spent["input"] + spent["own"]
        waited -= before["wait"] + before["input"] + before["own"]
        if frame.sleep_is_waiting:
            waited += spent["sleep"] - before["sleep"]
        if track.vsync:
            frame.vsync = spent["present"] - before["present"]
        frame.rested, frame.measured, frame.usage_at_rest = now, measured, self._read_usage()
        frame.work = max(0, now - frame.start - frame.excused_time() - waited - frame.vsync)
        if track is self.current:
            self._zones.restart()

    def excuse(self, track: Track, start: int, end: int) -> None:
        if track.frame is not None:
            if track.interrupted_at is not None and track.interrupted_at >= start:
                track.interrupted_at = None  # That loop ran inside the excused time.
            track.frame.excused.append((start, end))

    def oldest_open_start(self) -> int:
        """Of the frames that may yet end. A track that has rested for long has been left."""
        frames = [frame for track in self._open if (frame := track.frame) is not None]
        left_before = self.last_sign - LONGEST_REST
        starts = (each.start for each in frames if each.work is None or each.rested > left_before)
        return min(starts, default=self.last_sign)

    def _take_over(self, track: Track, frame: Frame) -> None:
        """Another thread may have begun the frame, as when one draws a loading screen."""
        if (theirs := frame.running_totals) is not self._spent:
            so_far = {kind: theirs[kind] - frame.spent[kind] for kind in theirs}
            frame.spent = {kind: self._spent[kind] - so_far[kind] for kind in theirs}
            frame.running_totals = self._spent
            frame.usage = frame.usage_at_rest = self._read_usage()
            self._open.add(track)

    def _menu_since(self, track: Track, now: int) -> int | None:
        """Since when a menu with no clock has been running inside another track's frame."""
        outer = self.current
        if outer is None or outer is track or outer.frame is None:
            return None
        worked, self._worked_at_present = self._worked_at_present, self._spent["code"]
        if self._menu[0] != outer.frame.start or self._worked_at_present - worked > MENU_WORK:
            self._menu = outer.frame.start, now, self._looks
        _, since, looks = self._menu
        return since if self._looks - looks >= MENU_LOOKS else None

    def _take_turn(
        self, track: Track, now: int, rank: int, period: float, menu_since: int | None
    ) -> None:
        previous = self.current
        if previous is not None and previous is not track and _busy(previous):
            if rank <= max(self._current_rank, UNCAPPED_CLOCK):
                self._interrupt(previous, now)
            elif menu_since is not None:
                self._interrupt(previous, menu_since)
            else:
                return  # A loading screen that presents during a frame is part of that frame.
        self.current, self._current_rank = track, rank
        self._frames += 1
        self._last_start = now
        is_running = track.frame is not None  # One mark alone is no loop.
        self._muted_until = now + max(SILENCE, round(2 * period)) * is_running

    def _interrupt(self, track: Track, now: int) -> None:
        # Timers take turns all the time, and one that is still painting has not been left.
        if _busy(track) and track.interrupted_at is None and _rank(track.source, 0) != TIMER:
            track.interrupted_at = now
            track.frames_before_interruption = self._frames


def _busy(track: Track) -> bool:
    return track.frame is not None and track.frame.work is None


def _rank(source: Source, period: float) -> int:
    if source in ("clock", "limiter"):
        return LIMITER if period else UNCAPPED_CLOCK
    return RANKS.get(source, TIMER)
