"""The text that `explain` prints, and `run` in short."""

from collections.abc import Iterator

from steadyframe.analysis.blame import KINDS, SlowFrame, group_causes, slow_frames
from steadyframe.analysis.calltree import Node, located
from steadyframe.analysis.findings import findings
from steadyframe.analysis.likely_calls import LikelyCalls
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.ordinary import OrdinaryFrame, ordinary_frame
from steadyframe.capture.model import BAD_ENDINGS, Capture, Ending
from steadyframe.core.stats import Stats
from steadyframe.core.text import plural
from steadyframe.render import pauses
from steadyframe.render.causes import how_it_ended, place, site_of, what, where, why
from steadyframe.render.findings import without_findings, worded

# Less than this share of an ordinary frame is not worth a line.
NEGLIGIBLE = 0.02
CALLERS_SHOWN, STACK_SHOWN = 3, 12
TREE_SHARE, TREE_DEPTH, DEEPEST = 0.05, 12, 200


def headline(stats: Stats) -> Iterator[str]:
    target = f" (target {stats.target_fps:g})" if stats.target_fps else ""
    yield (
        f"{plural(stats.frames, 'frame')} in {stats.duration_s:.1f} s: "
        f"{stats.mean_fps:.2f} fps{target}, 1% low {stats.low_1pct_fps:.1f} fps, "
        f"worst {stats.max_ms:.1f} ms, {plural(stats.hitches, 'hitch')}"
    )
    if stats.work_mean_ms is not None:
        budget = stats.budget_used_pct
        yield (
            f"Work takes {stats.work_mean_ms:.2f} ms a frame (p99 {stats.work_p99_ms:.2f} ms)"
            + ("" if budget is None else f", {budget:.0f}% of the budget")
        )


def ending_in_words(ending: Ending | None) -> Iterator[str]:
    if ending is None or (text := how_it_ended(ending)) is None:
        return
    yield text
    if ending.kind in BAD_ENDINGS:
        stack = located(ending.stack).stack or ending.stack
        if len(stack) > STACK_SHOWN:
            yield f"  ({plural(len(stack) - STACK_SHOWN, 'outer call')})"
        yield from (f"  {where(site)}" for site in stack[-STACK_SHOWN:])
    yield ""


def without_frames(capture: Capture, ending: Ending, likely: LikelyCalls) -> Iterator[str]:
    from steadyframe.toolkits import LOOKED_FOR  # Loads all of the recorder.

    yield f"saw no frames. Looked for {LOOKED_FOR}."
    if (site := site_of(ending)) is not None:
        yield f"The game was last seen in {where(site)}."
    yield from capture.notes
    if options := [f"--{kind}-call {name}" for kind, name in likely._asdict().items() if name]:
        yield f"Going by where the time went, try: steadyframe run {' '.join(options)} ..."
    yield (
        "--frame-call module:function names what is called once a frame, "
        "and --wait-call what waits for the next."
    )
    yield "Or make loop = steadyframe.Loop(None), and call loop.tick() in each frame."


def explanation(log: FrameLog, *, top: int, full: bool) -> Iterator[str]:
    """Of a capture. `full` adds callers, lines and the call tree."""
    assert log.capture is not None
    assert log.loop is not None
    yield from ending_in_words(log.ending)
    yield from _what_to_change(log)
    yield f"{log.capture.program}: frames from {log.loop.description}"
    yield from headline(log.stats())
    if (idle_ms := sum(log.idle_ms or ())) > 0:
        yield f"These frames include {idle_ms / 1000:.1f} s of waiting for input, which is no hitch"
    yield from filter(None, [pauses.start_up(log.capture)])
    yield from pauses.not_counted(log)
    yield from (f"Also recorded: {other}" for other in log.others[:top])
    if frames := slow_frames(log):
        yield from ("", "Slowest frames")
        for frame in frames[:top]:
            yield f"  frame {frame.frame_index} took {frame.ms:.0f} ms: {why(frame.cause)}"
            if full:
                yield from _details(frame)
        if len(frames) > 1:
            yield from ("", "By cause")
            for group in group_causes(frames)[:top]:
                hitches = plural(len(group.frames), "hitch")
                yield f"  {hitches}, {group.ms:.0f} ms in all: {what(group.cause)}"
    if (ordinary := ordinary_frame(log)).whole_ms:
        yield from _functions(ordinary, top)
        if full:
            yield from _lines(ordinary, top)
            yield from _tree(ordinary)
        yield from _zones(ordinary, top)


def _what_to_change(log: FrameLog) -> Iterator[str]:
    yield "What to change"
    found = findings(log)
    for number, finding in enumerate(found, 1):
        words = worded(finding, log)
        yield f"  {number}. {words.headline}"
        if words.source:
            yield f"         {words.source}"
        yield from (f"     {detail}" for detail in words.details)
        if words.advice:
            yield f"     Try: {words.advice}"
    if not found:
        yield f"  {without_findings(log)}"
    yield ""


def _details(frame: SlowFrame) -> Iterator[str]:
    stack, site = located(frame.cause.stack).blamable, frame.cause.site
    if site in stack and (callers := stack[: stack.index(site)][::-1][:CALLERS_SHOWN]):
        yield "      called from " + " < ".join(map(where, callers))
    if zones := sorted(frame.zones, key=lambda zone: -zone.ms)[:CALLERS_SHOWN]:
        yield "      zones: " + ", ".join(f"{'/'.join(z.path)} {z.ms:.1f} ms" for z in zones)


def _row(ordinary: OrdinaryFrame, ms: float, text: str) -> str:
    return f"  {ms / ordinary.whole_ms:5.0%}  {ms:7.2f}  {text}"


def _functions(ordinary: OrdinaryFrame, top: int) -> Iterator[str]:
    parts = [
        (function.total_ms, f"{function.self_ms:7.2f}  {where(function.site)}")
        for function in ordinary.telling_functions
    ]
    elsewhere = {**ordinary.activities, "gc": ordinary.gc_ms}
    parts += [(ms, f"{ms:7.2f}  {KINDS[kind]}") for kind, ms in elsewhere.items() if kind in KINDS]
    parts = sorted((p for p in parts if p[0] > NEGLIGIBLE * ordinary.whole_ms), reverse=True)
    if parts:
        yield from ("", "An ordinary frame", "  share       ms  self ms")
        yield from (_row(ordinary, *part) for part in parts[:top])
    elif not ordinary.tree.paths:
        yield from (
            "",
            "An ordinary frame's work was too short to be sampled, or on a fake clock.",
        )


def _lines(ordinary: OrdinaryFrame, top: int) -> Iterator[str]:
    if lines := [line for line in ordinary.lines if line.ms > NEGLIGIBLE * ordinary.whole_ms]:
        yield from ("", "Its costliest lines", "  share       ms    calls")
    for site, call, ms in lines[:top]:
        calls = f"{ordinary.calls_per_frame[site]:,}" if site in ordinary.calls_per_frame else ""
        yield _row(ordinary, ms, f"{calls:>7}  {place(site, call)}")


def _tree(ordinary: OrdinaryFrame) -> Iterator[str]:
    def below(node: Node, indent: int) -> Iterator[str]:
        for child in sorted(node.children.values(), key=lambda each: -each.ms):
            if (
                child.ms >= TREE_SHARE * ordinary.whole_ms
                and indent < TREE_DEPTH
                and child.depth < DEEPEST
            ):
                # Of a library, only the call that the game made and where the time divides.
                passes_on = any(each.ms > 0.9 * child.ms for each in child.children.values())
                is_shown = child.site.own or node.site.own or not passes_on
                if is_shown:
                    name = where(child.site._replace(line=None))
                    yield _row(ordinary, child.ms, "  " * indent + name)
                yield from below(child, indent + is_shown)

    if rows := list(below(ordinary.tree.doing("code", "present", "events", "await").root, 0)):
        yield from ("", "Who calls what", "  share       ms", *rows)


def _zones(ordinary: OrdinaryFrame, top: int) -> Iterator[str]:
    if ordinary.zones:
        yield from ("", "Zones in an ordinary frame", "  share       ms")
    largest = set(sorted(ordinary.zones, key=lambda path: -ordinary.zones[path])[: 2 * top])
    for path, ms in ordinary.zones.items():
        if path in largest:
            yield _row(ordinary, ms, f"{'  ' * (len(path) - 1)}{path[-1]}")
