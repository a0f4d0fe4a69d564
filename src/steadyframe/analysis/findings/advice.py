"""What to try, and the evidence that each piece of advice needs. With none, none is given."""

from collections.abc import Callable

from steadyframe.analysis.findings.finding import Finding
from steadyframe.capture.model import CANVAS_ITEMS

Evidence = Callable[[Finding], object]

MANY_CALLS = 300
LOADERS = ("image.load", "mixer.Sound", "PhotoImage.__init__")
FONT_MAKERS = ("SysFont", "font.Font", "freetype.Font")


def _is_one_of(call: str | None, names: tuple[str, ...]) -> bool:
    return any(f".{call}".endswith(f".{name}") for name in names)


def _makes_fonts(finding: Finding) -> bool:
    """A new font has drawn no letter yet, so most of its cost shows in `render`."""
    renders = _is_one_of(finding.call, ("render",))
    is_new = any(_is_one_of(call, FONT_MAKERS) for call in finding.calls_beside)
    return (renders and is_new) or bool(_again_and_again(*FONT_MAKERS)(finding))


def _again_and_again(*calls: str, least: int = 0) -> Evidence:
    def holds(finding: Finding) -> bool:
        is_it = finding.kind in ("steady", "blocked", "spike") and _is_one_of(finding.call, calls)
        is_regular = finding.hitches not in (1, 2)
        return is_it and is_regular and (finding.calls_per_frame or 0) >= least

    return holds


def _loads_in_a_hitch(finding: Finding) -> bool:
    return bool(finding.hitches) and _is_one_of((finding.beneath or finding).call, LOADERS)


def _draws_singly(finding: Finding) -> bool:
    """pyglet was making, drawing or deleting one thing at a time."""
    called = [site for site in finding.stack if not site.own]
    first = next((s for s in called if finding.call and finding.call.endswith(s.function)), None)
    files = ("pyglet/shapes", "pyglet/sprite", "pyglet/text")
    is_one_thing = first is not None and (first.file or "").startswith(files)
    ends = (".__init__", ".draw", ".__del__")
    return finding.kind == "steady" and is_one_thing and (finding.call or "").endswith(ends)


def _is_inside(finding: Finding, function: str, file: str) -> bool:
    return any(site[:2] == (function, file) for site in finding.stack)


def _shows_each_move(finding: Finding) -> bool:
    is_showing = finding.kind == "display" or finding.limiter == "presents"
    return is_showing and _is_inside(finding, "RawTurtle._update", "turtle.py")


def _makes_canvas_items(finding: Finding) -> bool:
    return finding.kind == "steady" and (finding.call or "").startswith("tkinter.Canvas.create_")


def _redraws_axes(finding: Finding) -> bool:
    return finding.kind == "steady" and _is_inside(finding, "Axis.draw", "matplotlib/axis.py")


# The first whose evidence holds is given. The tests apply each, by its name.
ADVICE: dict[str, tuple[Evidence, str]] = {
    "convert": (
        lambda finding: finding.unconverted,
        "Call {remedy} on each such image once, after display.set_mode(), and draw the result.",
    ),
    "load once": (
        _again_and_again(*LOADERS),
        "Load it once, before the loop, and keep it.",
    ),
    "load earlier": (
        _loads_in_a_hitch,
        "Load each file only once and share it, or load it before play begins.",
    ),
    "font once": (
        _makes_fonts,
        "Make the font once, before the loop, and keep it.",
    ),
    "transform once": (
        _again_and_again(
            *(f"transform.{name}" for name in ("scale", "smoothscale", "rotate", "rotozoom")),
            *("transform.scale_by", "transform.smoothscale_by", "mask.from_surface"),
        ),
        "Keep the result, and make it again only when the image, size or angle changes.",
    ),
    "text once": (
        _again_and_again("font.render"),
        "Keep the rendered text, and render it again only when it changes.",
    ),
    "draw once": (
        _again_and_again(
            "blit", "set_at", "draw.rect", "draw.circle", "draw.line", "fill", least=MANY_CALLS
        ),
        "Draw what does not change on one Surface, once, and blit that. Skip what is off screen.",
    ),
    "batch": (
        _draws_singly,
        "Make them once, in a pyglet.graphics.Batch, and draw the batch.",
    ),
    "tracer": (
        _shows_each_move,
        "Call turtle.tracer(0) once, and turtle.update() at the end of each frame. "
        "Until then, turtle shows every move and waits after it.",
    ),
    "one tick": (
        lambda finding: finding.limiter == "ticks",
        "Tick once each time round the loop.",
    ),
    "no delay": (
        lambda finding: finding.limiter == "delay",
        "Remove the delay: the loop already waits for its next frame.",
    ),
    "one present": (
        lambda finding: finding.limiter == "presents",
        "Draw everything first, and show it once, at the end of the frame.",
    ),
    "leave the timer": (
        lambda finding: finding.limiter == "restart",
        "Start the timer only if it is not running (isActive()).",
    ),
    "delete items": (
        lambda finding: finding.pile and finding.pile.name == CANVAS_ITEMS,
        'Move the items that you have, or remove the old ones with canvas.delete("all").',
    ),
    "keep items": (
        _makes_canvas_items,
        "Make the items once, and change only those that differ, with coords() or itemconfig().",
    ),
    "fewer items": (
        lambda finding: finding.canvas_items,
        "Use fewer items: draw what does not change into one PhotoImage, and show that.",
    ),
    "blit": (
        _redraws_axes,
        "matplotlib draws the axes afresh for every frame. Plot once, with fixed limits, and "
        "change the lines with set_data() in a FuncAnimation(..., blit=True).",
    ),
    "remove entries": (
        lambda finding: finding.pile,
        "Remove the entries that are no longer needed.",
    ),
    "no collect": (
        lambda finding: finding.kind == "gc" and finding.call,
        "Remove the call: Python collects by itself when it needs to.",
    ),
    "freeze": (
        lambda finding: finding.walks_old_objects,
        "Call gc.freeze() once loading is done, so that collections skip what was loaded.",
    ),
    "task": (
        lambda finding: finding.is_await,
        "Start it with asyncio.create_task(), and use its result in a later frame.",
    ),
    "wait elsewhere": (
        lambda finding: finding.kind == "blocked",
        "Do the waiting on another thread, and let each frame use the latest result.",
    ),
    "process": (
        lambda finding: finding.kind == "thread",
        "Run that work in another process (multiprocessing): threads share one GIL.",
    ),
}


def advice_for(finding: Finding) -> str | None:
    text = next((text for holds, text in ADVICE.values() if holds(finding)), None)
    return text and text.format(remedy=finding.unconverted and finding.unconverted[0])
