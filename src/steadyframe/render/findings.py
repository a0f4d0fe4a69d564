"""Findings in plain words, for the terminal, JSON and the page."""

from collections.abc import Sequence
from typing import NamedTuple

from steadyframe.analysis.blame import slow_frames
from steadyframe.analysis.calltree import located
from steadyframe.analysis.findings import Finding
from steadyframe.analysis.findings.advice import advice_for
from steadyframe.analysis.findings.every_frame import slow_positions, timer_waits_after_work
from steadyframe.analysis.findings.finding import budget_ms
from steadyframe.analysis.log import FrameLog
from steadyframe.capture.model import BAD_ENDINGS, Site
from steadyframe.core.text import plural
from steadyframe.render.causes import place, where
from steadyframe.render.source import source_line

SITES_LISTED, CALLERS_LISTED = 3, 2
# A finding that lasts less than this share of its loop's time says so.
MOSTLY = 0.7
NEARLY_ALL = 0.9


class Worded(NamedTuple):
    headline: str
    """What happens, where, and what it costs."""
    details: list[str]
    source: str | None
    advice: str | None

    @property
    def what(self) -> str:
        return " ".join([self.headline, *self.details])

    @property
    def text(self) -> str:
        return f"{self.what} {self.advice}" if self.advice else self.what


def worded(finding: Finding, main: FrameLog) -> Worded:
    details = _evidence(finding) + _when(finding, main)
    source = None if finding.is_painting else source_line(finding.log, finding.site)
    return Worded(_what(finding), details, source, advice_for(finding))


def without_findings(log: FrameLog) -> str:
    """A run is called healthy only if nothing at all was wrong with it."""
    turns = log.every_turn
    hitches = [frame for turn in turns for frame in slow_frames(turn)]
    machines = sum(f.cause.is_the_machines and f.cause.kind != "recorder" for f in hitches)
    unknown = sum(frame.cause.kind == "unknown" for frame in hitches)
    if log.ending is not None and log.ending.kind in BAD_ENDINGS:
        return "Mend that first. The frames before it show nothing else to change."
    if any(turn.loop and slow_positions(turn, budget_ms(turn)) for turn in turns):
        return "The game was slow, but no cause was seen in its code. Was the machine busy?"
    if unknown:
        return f"No cause was seen for {plural(unknown, 'hitch')}, so there is nothing to suggest."
    others = [
        f"The machine caused {plural(machines, 'hitch')}: the process was not running in time."
        * bool(machines),
        f"{plural(len(hitches) - machines, 'minor hitch')} can be left."
        * (len(hitches) > machines),
    ]
    verdict = "Nothing: the game is healthy."
    if timer_waits_after_work(log):
        verdict = (
            "The code is quick enough, but the game runs under its timer's rate, as the wait "
            "begins only after the work. To keep the rate, set the timer at the start of the frame."
        )
    return " ".join([verdict, *filter(None, others)])


def _what(finding: Finding) -> str:
    kind, count = finding.kind, finding.calls_per_frame
    at = "" if finding.site is None else place(finding.site, finding.call, finding.stack)
    own = "" if finding.site is None else where(finding.site)
    if finding.hitches:
        cost = f"{plural(finding.hitches, 'hitch')} of about {finding.ms:.0f} ms"
    else:
        cost = f"{finding.ms:.1f} ms of each {finding.frame_ms:.1f} ms frame"
    sites = " and ".join([own, *map(where, finding.other_sites[:SITES_LISTED])])
    if finding.limiter == "ticks":
        return (
            f"The player sees {1000 / finding.frame_ms:.0f} fps, because the clock ticks {count} "
            f"times for each flip: from {sites}. That wastes {cost}."
        )
    if finding.limiter == "presents":
        call = finding.call or "presenting"
        return f"{call} is called {count:,} times a frame, from {sites}. That takes {cost}."
    if finding.limiter == "restart":
        return f"The timer was restarted in {own}, which put off its next frame: {cost}."
    if finding.limiter == "delay":
        return f"A delay takes {cost}: {at}."
    if kind == "growth":
        inside = "painting" if finding.is_painting else at
        return (
            f"Frames get slower as the game goes on: work grew from {finding.from_ms:.1f} to "
            f"{finding.frame_ms:.1f} ms a frame" + (f", in {inside}." if inside else ".")
        )
    if kind == "thread":
        thread = f"The thread in {own}" if own else "Another thread"
        return f"{thread} holds the GIL, and the game must wait for it: {cost}."
    if kind == "blocked":
        doing = "awaiting" if finding.is_await else "blocked in"
        return f"The frame is {doing} {own if finding.is_await else at}, not computing: {cost}."
    if kind == "gc":
        return f"Garbage collection{f', asked for in {at},' if at else ''} takes {cost}."
    if kind == "display":
        return f"Showing the picture{f', from {at},' if at else ''} takes {cost}."
    if finding.hitches:
        return f"{cost[0].upper()}{cost[1:]} in {at or 'handling window events'}."
    often = f", {count:,} times a frame" if count and count > 1 else ""
    return f"{cost[0].upper()}{cost[1:]} goes to {at}{often}."


def _evidence(finding: Finding) -> list[str]:
    sentences = []
    callers = located(finding.stack).blamable
    if finding.site in callers[1:] and finding.kind in ("steady", "spike", "blocked", "growth"):
        outer = callers[: callers.index(finding.site, 1)][::-1][:CALLERS_LISTED]
        named = [where(caller) for caller in outer if caller.function != "<module>"]
        if named and not finding.is_painting:
            sentences.append(f"It is called from {', from '.join(named)}.")
    if finding.share_on_line < NEARLY_ALL and finding.limiter is None:
        sentences.append(
            f"This line takes {finding.share_on_line * finding.ms:.1f} ms of that, and the same "
            f"call takes the rest in {_some_of(finding.other_sites)}."
        )
    if (spot := finding.beneath) is not None:
        lines = _some_of([spot.site, *spot.other_sites])
        sentences.append(f"Most of the time goes to {spot.call}, in {lines}.")
    if finding.unconverted is not None:
        loaded = finding.unconverted[1]
        origin = "is not in the screen's format"
        if loaded is not None:
            origin = f"was loaded at line {loaded.line} of {loaded.file}, and never converted"
        sentences.append(f"The image {origin}.")
    if (pile := finding.pile) is not None:
        sentences.append(f"Piling up: {pile.name}, from {pile.first:,} to {pile.last:,}.")
    if finding.canvas_items:
        sentences.append(f"The canvas holds {finding.canvas_items:,} items.")
    if finding.walks_old_objects:
        sentences.append("Each collection walks the same old objects, and frees next to nothing.")
    return sentences


def _some_of(sites: Sequence[Site]) -> str:
    more = len(sites) - SITES_LISTED
    rest = f" and {plural(more, 'more line')}" if more > 0 else ""
    return ", ".join(map(where, sites[:SITES_LISTED])) + rest


def _when(finding: Finding, main: FrameLog) -> list[str]:
    loop, share = finding.log.loop, finding.share_of_run
    sentences = [f"This lasts for {share:.0%} of the time."] * (share < MOSTLY)
    if loop is not None and loop is not main.loop:
        sentences.append(f"It is in the loop {loop.name} (--loop {loop.id}).")
    return sentences
