"""Findings for frames that are slow one after another."""

from bisect import bisect_left
from collections import Counter
from statistics import fmean, median

from steadyframe.analysis.calltree import CallTree, Path, locate
from steadyframe.analysis.findings import evidence
from steadyframe.analysis.findings.advice import advice_for
from steadyframe.analysis.findings.finding import Finding, Kind, Limiter, budget_ms
from steadyframe.analysis.findings.hot_spots import HotSpot, hot_spots
from steadyframe.analysis.log import FEWEST_FRAMES, FrameLog
from steadyframe.analysis.ordinary import OrdinaryFrame, mean_frame
from steadyframe.capture.model import FactKind, LoopCapture

# A game has too little to spare once its usual work takes this share of the budget.
TIGHT = 0.8
# So has one whose code alone takes this share. Waste that is plain to see counts sooner still.
TIGHT_CODE, PLAIN_WASTE = 0.6, 0.25
# A frame misses its rate by more than timers do, and a timer re-armed after its work does.
MISSED_RATIO, MISSED_MS, TIMER_RATIO = 1.12, 1.0, 1.5
# Slow frames that last this long are a finding, however well the rest of the run went.
LASTING_MS = 900
# What a finding must take of the slow frames' time, and of the budget.
FRAME_SHARE, BUDGET_SHARE = 0.15, 0.1
LEAST_OFF_SHARE, SURE_OFF_SHARE = 0.25, 0.7
LIMITER_CALLS = {"ticks": "Clock.tick", "restart": "QTimer.start"}


def find(log: FrameLog) -> list[Finding]:
    budget, hitches = budget_ms(log), set(log.hitches)
    if positions := slow_positions(log, budget):
        return _in_frames(log, positions, budget, TIGHT_CODE)
    ordinary = [at for at in range(len(log)) if at not in hitches]
    found = _in_frames(log, ordinary, budget, PLAIN_WASTE) if len(ordinary) >= FEWEST_FRAMES else []
    steady = [each for each in found if each.kind == "steady"]
    if any(log.period_ms or ()) and sum(each.ms for each in steady) >= TIGHT_CODE * budget:
        return steady
    return [each for each in steady if each.ms >= PLAIN_WASTE * budget and advice_for(each)]


def _in_frames(log: FrameLog, positions: list[int], budget: float, tight: float) -> list[Finding]:
    assert log.loop is not None
    loop, rows = log.loop, [log.rows[at] for at in positions]
    frame = mean_frame(log, positions)
    frame_ms = fmean(loop.interval_ms[row] - loop.idle_ms[row] for row in rows)
    ordinary_ms = sum(log.frametime_ms) - sum(log.frametime_ms[at] for at in log.hitches)
    share = min(1.0, frame_ms * len(rows) / (ordinary_ms or 1))

    def finding(kind: Kind, ms: float, path: Path | None = None) -> Finding:
        made = Finding(kind, log, ms, ms * len(rows), frame_ms=frame_ms, share_of_run=share)
        if path is None or not path.blamable:
            return made
        return made._replace(site=path.blamable[-1], call=path.call, stack=path.stack)

    found = []
    tree, waited = frame.tree, frame_ms - frame.work_ms
    ticks = _facts(loop, rows, "tick")
    if ticks.total() > 1 and waited > budget:
        found.append(_limiter(finding("limiter", frame_ms - budget), loop, ticks, "ticks"))
    if restarts := _facts(loop, rows, "restart"):
        found.append(_limiter(finding("limiter", waited - budget), loop, restarts, "restart"))
    if (crowded := tree.doing("thread", "held")).paths:
        found.append(finding("thread", crowded.ms))
        for spot in hot_spots(crowded)[:1]:
            found[-1] = found[-1]._replace(site=spot.site, call=spot.call, stack=spot.stack)

    # The rest are the game's own time. If it fits the budget, the machine was at fault.
    presenting = tree.doing("present")
    present_ms = max(0.0, presenting.ms - (frame.whole_ms - frame.work_ms))
    code = tree.doing("code", "events", "await")
    if frame_ms > MISSED_RATIO * budget:  # Until then, what runs between frames harms nothing.
        code += tree.doing("between")
    own_ms = code.ms + present_ms + frame.gc_ms
    is_timer_late = (
        loop.source == "timer" and frame_ms - tree.doing("stopped").ms > TIMER_RATIO * budget
    )
    if own_ms >= min(tight, TIMER_RATIO - 1 if is_timer_late else 1) * budget:
        presents = _facts(loop, rows, "present")
        if presenting.paths:
            shown = finding("display", present_ms, presenting.heaviest())
            found.append(evidence.about_painting(shown, range(rows[0], rows[-1] + 1)))
            if presents.total() > 1:
                found[-1] = _limiter(found[-1]._replace(kind="limiter"), loop, presents, "presents")
        found.append(evidence.about_collections(finding("gc", frame.gc_ms), rows))
        waits = _waits(frame)
        for spot in hot_spots(code):
            found.append(_explained(finding("steady", spot.ms), spot, frame, waits, rows))
    least = max(BUDGET_SHARE * budget, FRAME_SHARE * max(own_ms + crowded.ms, frame_ms - budget))
    kept = [each for each in found if each.ms >= least]
    largest = max(found, key=lambda each: each.ms, default=None)
    return kept or ([largest] if largest and largest.ms >= BUDGET_SHARE * budget else [])


def slow_positions(log: FrameLog, budget: float) -> list[int]:
    """The frames, hitches aside, of the stretches in which the game had too little to spare."""
    assert log.loop is not None
    loop, rows, hitches = log.loop, log.rows, set(log.hitches)
    work_ms = log.work_ms or [loop.work_ms[row] for row in rows]
    ordinary = [at for at in range(len(log)) if at not in hitches]
    if len(ordinary) < 2:
        return []
    is_capped = any(log.period_ms or ())
    missed_ms = (TIMER_RATIO if loop.source == "timer" else MISSED_RATIO) * budget + MISSED_MS

    def is_slow(positions: list[int], most_work: float) -> bool:
        busy = median(log.frametime_ms[at] - loop.idle_ms[rows[at]] for at in positions)
        return median(work_ms[at] for at in positions) > most_work or (
            is_capped and busy > missed_ms
        )

    slow = []
    ordinary_rows = [rows[at] for at in ordinary]
    for stretch in loop.stretches:
        first, end = (bisect_left(ordinary_rows, row) for row in stretch[:2])
        if first < end and is_slow(ordinary[first:end], budget):
            slow += ordinary[first:end]
    if sum(log.frametime_ms[at] for at in slow) >= LASTING_MS:
        return slow
    return ordinary if is_slow(ordinary, TIGHT * budget if is_capped else budget) else []


def timer_waits_after_work(log: FrameLog) -> bool:
    """A timer that is set again at the end of each frame adds the work to its interval."""
    if log.loop is None or log.loop.source != "timer" or not (log.work_ms and log.period_ms):
        return False
    period, work = median(log.period_ms), median(log.work_ms)
    late = median(log.frametime_ms) - period
    return (MISSED_RATIO - 1) * period + MISSED_MS < late < work + MISSED_MS and work < period


def _facts(loop: LoopCapture, rows: list[int], kind: FactKind) -> Counter[int]:
    """By stack, how often in a frame. Nothing unless most of the frames have them."""
    found = [[f for f in loop.facts[row] if f.kind == kind] for row in loop.facts.keys() & rows]
    found = [facts for facts in found if facts]
    totals: Counter[int] = Counter()
    for facts in found if 2 * len(found) >= len(rows) else ():
        for fact in facts:
            totals[fact.stack] += fact.value
    return Counter({stack: round(n / len(found)) for stack, n in totals.items()})


def _limiter(finding: Finding, loop: LoopCapture, counts: Counter[int], which: Limiter) -> Finding:
    places = [locate(loop.stacks, stack) for stack, count in counts.most_common() if count]
    chains = [place.blamable for place in places if place.blamable]
    # Calls that go through one helper are told apart by the callers of that helper.
    while len(chains) > 1 and len({chain[-1] for chain in chains}) == 1 < min(map(len, chains)):
        chains = [chain[:-1] for chain in chains]
    return finding._replace(
        limiter=which,
        site=chains[0][-1] if chains else None,
        other_sites=tuple(dict.fromkeys(chain[-1] for chain in chains[1:])),
        call=LIMITER_CALLS.get(which, finding.call),
        stack=places[0].stack if places else (),
        calls_per_frame=counts.total(),
    )


def _explained(
    finding: Finding, spot: HotSpot, frame: OrdinaryFrame, waits: CallTree, rows: list[int]
) -> Finding:
    """Says whether the time was computed, slept or waited."""
    finding = finding._replace(
        site=spot.site,
        call=spot.call,
        stack=spot.stack,
        other_sites=spot.other_sites,
        share_on_line=spot.share_on_line,
        calls_beside=frozenset(
            call for site, call, _ in frame.lines if call and site[:2] == spot.site[:2]
        ),
        calls_per_frame=frame.calls_per_frame.get(spot.site) if spot.call else None,
    )
    if spot.tree.doing("await").ms > spot.ms / 2:
        return finding._replace(kind="blocked", is_await=True)
    if evidence.is_sleep(spot.call):
        return finding._replace(kind="limiter", limiter="delay")
    if waits.where(set(spot.tree.paths).__contains__).ms > spot.ms / 2:
        return finding._replace(kind="blocked")
    return evidence.about_images(finding, rows)


def _waits(frame: OrdinaryFrame) -> CallTree:
    """The clocks say how long the thread waited, and the samples in which calls it most did."""
    # Presenting waits for the window system, and has the first claim.
    left, found = frame.off_ms - frame.tree.doing("present").ms, []
    calls = frame.tree.doing("code", "events", "await").where(lambda path: path.call)
    for path in sorted(calls.paths, key=lambda path: -path.off_ms / (path.ms or 1)):
        is_off = path.off_ms >= LEAST_OFF_SHARE * path.ms
        # One that was nearly always off needs no share of what presenting left.
        is_sure = min(path.off_ms, frame.off_ms) >= SURE_OFF_SHARE * path.ms > frame.whole_ms / 4
        if (is_off and left >= path.ms / 2) or is_sure:
            found.append(path)
            left -= path.ms
    return CallTree(found)
