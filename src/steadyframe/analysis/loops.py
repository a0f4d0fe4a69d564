"""Which of a capture's loops drove the screen, which is the main one, and how the run ended."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from steadyframe.analysis.log import BRIEF, FrameLog, NoFrames
from steadyframe.capture.model import (
    BAD_ENDINGS,
    SOURCES,
    Capture,
    CaptureError,
    Ending,
    LoopCapture,
)
from steadyframe.core.text import plural

# With fewer frames than this, a source is not believed over one that has more.
CONVINCING_FRAMES = 5
# A share of the longest running time.
ABOUT_AS_LONG = 0.85
# A timer that rests this long is a chore such as an autosave, if it holds up one that is this
# quick and does this share of its work.
CHORE_REST_MS, ANIMATION_MS, ANIMATION_SHARE = 400, 100, 0.03
# Even a timer that finds nothing to do takes about this long, which says little of how busy it is.
EMPTY_CALL_MS = 0.5
# The rate expected of a game that asks for none, and how far under its rate one is held back.
USUAL_PERIOD_MS, HELD_BACK = 1000 / 60, 1.1
# Calls of `update()` that are over this soon, before the game begins, only draw its scenery.
SCENERY_MS = 1000
MOST_OTHERS = 100
CUT_OFF = "the recording was cut off; using the frames before that"


def frames_of(capture: Capture, path: Path, loop_id: int | None = None) -> FrameLog:
    """The loop with this id, or else the leading one together with the other turns."""
    if not capture.loops:
        if capture.ending is not None and capture.ending.kind in BAD_ENDINGS:
            raise NoFrames(path, capture, capture.ending)
        raise CaptureError("the capture holds no frames")
    main = _main_loop(capture.loops)
    turns = _turns(capture.loops, main)
    chosen = next((loop for loop in capture.loops if loop.id == loop_id), main)
    if loop_id not in (None, chosen.id):
        ids = ", ".join(str(loop.id) for loop in capture.loops)
        raise CaptureError(f"the capture has no loop {loop_id}; it has {ids}")
    ending, warnings = _ending(capture, turns), () if capture.complete else (CUT_OFF,)
    origin_ms = min(loop.start_ms[0] for loop in (turns if loop_id is None else [chosen]))
    tables = {
        loop: _table(capture, path, loop, ending, warnings, origin_ms) for loop in capture.loops
    }
    if loop_id is None:
        chosen = _leading_turn(main, turns, tables)
    others = [
        f"{loop.description}, {plural(loop.frames, 'frame')}, "
        f"{plural(len(tables[loop].hitches), 'hitch')} (--loop {loop.id})"
        for loop in sorted(capture.loops, key=lambda loop: -loop.frames)[:MOST_OTHERS]
        if loop is not chosen and (loop.source == chosen.source or loop.frames >= CONVINCING_FRAMES)
    ]
    other_turns = [tables[loop] for loop in turns if loop is not chosen and loop_id is None]
    return replace(tables[chosen], others=tuple(others), turns=tuple(other_turns))


def workload_ms(log: FrameLog) -> float:
    """How busy a loop was. A menu with no cap never rests, so only 60 frames a second count."""
    frames = min(len(log), sum(log.frametime_ms) / USUAL_PERIOD_MS)
    return frames * fmean(log.work_ms or log.frametime_ms)


def _leading_turn(
    main: LoopCapture, turns: Sequence[LoopCapture], tables: dict[LoopCapture, FrameLog]
) -> LoopCapture:
    """The level, though the player sat in the menu for longer. But not a loading screen."""
    lasting = [
        loop
        for loop in turns
        if loop.source == main.source and loop.duration_ms >= BRIEF * main.duration_ms
    ]
    return max(lasting, key=lambda loop: workload_ms(tables[loop])) if len(lasting) > 1 else main


def _table(
    capture: Capture,
    path: Path,
    loop: LoopCapture,
    ending: Ending | None,
    warnings: tuple[str, ...],
    origin_ms: float,
) -> FrameLog:
    return FrameLog(
        path=path,
        format="steadyframe capture",
        interval_kind="presents" if loop.source in ("present", "update") else "frame starts",
        start_ms=loop.start_ms,
        frametime_ms=loop.interval_ms,
        work_ms=_work(loop) if loop.work_measured else None,
        late_ms=loop.late_ms,
        period_ms=loop.period_ms,
        idle_ms=loop.idle_ms if any(loop.idle_ms) else None,
        subject=f"{capture.program}, frames from {loop.description}",
        warnings=warnings,
        offset_s=(loop.start_ms[0] - origin_ms) / 1000,
        loop=loop,
        capture=capture,
        ending=ending,
    )


def _work(loop: LoopCapture) -> Sequence[float]:
    """Under vsync, presenting is waiting only while it lets the game keep its rate."""
    if not any(loop.vsync_ms):
        return loop.work_ms

    def work(ms: float, presenting: float, period: float) -> float:
        period = period or USUAL_PERIOD_MS
        if ms > period:  # The frame was late already, and may wait for one more refresh.
            return ms + (presenting if presenting > HELD_BACK * period else 0)
        return ms + (presenting if ms + presenting > HELD_BACK * period else 0)

    return array("d", map(work, loop.work_ms, loop.vsync_ms, loop.period_ms))


def _ending(capture: Capture, turns: list[LoopCapture]) -> Ending | None:
    """A toolkit outlives an exception in the callback that drove the frames. The game does not."""
    quickest = min(capture.loops, key=lambda loop: loop.duration_ms / loop.frames)
    drivers = {loop.id for loop in (*turns, quickest)}
    fault = next((fault for fault in capture.faults if fault.loop in drivers), None)
    if fault is None or (capture.ending is not None and capture.ending.kind == "crashed"):
        return capture.ending
    ending = capture.ending or Ending("crashed")
    return ending._replace(kind="crashed", stack=capture.stacks[fault.stack], detail=fault.error)


def _turns(loops: Sequence[LoopCapture], main: LoopCapture) -> list[LoopCapture]:
    """Those that ran in turn. One that ran beside a likelier one only helped it."""
    if len(loops) == 1:
        return [main]
    shows = {loop for loop in loops if any(loop.presents)}
    candidates = [
        loop
        for loop in loops
        if loop is not main
        and loop.frames >= CONVINCING_FRAMES
        and (loop in shows or not shows or loop.source == "timer")
        and (loop.source != "sleep" or main.source == "sleep")  # It waited for the game to load.
        and not (loop.source == "timer" and _rests_long(loop))
        and not _draws_scenery(loop, main)
    ]
    order = list(SOURCES)
    candidates.sort(key=lambda loop: (order.index(loop.source), -sum(loop.work_ms)))
    turns, taken = [main], _spans(main)
    for loop in candidates:
        sampled = range(0, loop.frames, 1 + loop.frames // 200)
        middles = [loop.start_ms[at] + loop.interval_ms[at] / 2 for at in sampled]
        # A time is inside a span if an odd number of edges lie before it.
        beside = sum(bisect_right(taken, ms) % 2 for ms in middles)
        if beside < len(middles) / 2:
            turns.append(loop)
            _join(taken, _spans(loop))
    return turns


def _spans(loop: LoopCapture) -> list[float]:
    """When the loop began, paused, went on, and so on."""
    edges = [loop.start_ms[0], loop.start_ms[0]]
    for start, ms in zip(loop.start_ms, loop.interval_ms, strict=True):
        if start > edges[-1] + 1:
            edges += start, start
        edges[-1] = start + ms
    return edges


def _join(edges: list[float], spans: list[float]) -> None:
    """Adds spans. An edge that falls inside another span is dropped."""
    for start, end in zip(spans[::2], spans[1::2], strict=True):
        first, last = bisect_left(edges, start), bisect_right(edges, end)
        edges[first:last] = [edge for edge, at in ((start, first), (end, last)) if at % 2 == 0]


def _main_loop(loops: Sequence[LoopCapture]) -> LoopCapture:
    convincing = [loop for loop in loops if loop.frames >= CONVINCING_FRAMES] or loops
    lengths = {
        source: sum(loop.duration_ms for loop in convincing if loop.source == source)
        for source in SOURCES
    }
    # The best source, unless it only ran a splash screen.
    lasting = (s for s, ms in lengths.items() if ms > BRIEF * max(lengths.values()))
    source = next(lasting, convincing[0].source)
    rivals = [loop for loop in convincing if loop.source == source]
    if source != "timer":
        rivals = [loop for loop in rivals if any(loop.presents)] or rivals
        # Of loops that ran side by side, as a game and its network thread do, the busiest.
        longest = max(loop.duration_ms for loop in rivals)
        rivals = [loop for loop in rivals if loop.duration_ms >= ABOUT_AS_LONG * longest]
        return max(rivals, key=lambda loop: sum(loop.work_ms))
    # Timers run side by side for equally long, and the busiest one draws the game. So may a
    # loop around update(), unless it only drew the scenery before the timers began.
    began = min(loop.start_ms[-1] for loop in rivals)
    rivals = [loop for loop in rivals if not _is_chore(loop, rivals)]
    rivals += [each for each in convincing if each.source == "update" and each.start_ms[-1] > began]
    busiest = max(
        rivals, key=lambda loop: sum(max(ms - EMPTY_CALL_MS, ms / 10) for ms in loop.work_ms)
    )
    return next((loop for loop in rivals if _sets_the_pace(loop, busiest)), busiest)


def _sets_the_pace(timer: LoopCapture, other: LoopCapture) -> bool:
    """The other only paints when asked, once a frame, so this timer's work includes it."""
    fewer, more = sorted((timer.frames, other.frames))
    return (
        any(timer.period_ms)
        and not any(other.period_ms)
        and fewer >= ABOUT_AS_LONG * more
        and fmean(timer.work_ms) >= ABOUT_AS_LONG * fmean(other.work_ms)
    )


def _draws_scenery(loop: LoopCapture, main: LoopCapture) -> bool:
    is_before = loop.start_ms[-1] < main.start_ms[0]
    return loop.source == "update" and is_before and loop.duration_ms < SCENERY_MS


def _rests_long(timer: LoopCapture) -> bool:
    return timer.duration_ms - sum(timer.work_ms) > CHORE_REST_MS * timer.frames


def _is_chore(timer: LoopCapture, timers: Sequence[LoopCapture]) -> bool:
    """Or else the worse a chore's hitches were, the more surely it would hide them."""
    work_ms = sum(timer.work_ms)
    return _rests_long(timer) and any(
        other.duration_ms / other.frames < min(ANIMATION_MS, work_ms / timer.frames)
        and sum(other.work_ms) >= ANIMATION_SHARE * work_ms
        for other in timers
    )
