"""Says what one raw sample shows: an activity, and a stack of site numbers."""

from opcode import opname
from typing import NamedTuple

from steadyframe.capture.model import LONG_OPERATION, Activity, Site
from steadyframe.core.loop import Loop
from steadyframe.recording.frames import Doing
from steadyframe.recording.sampling.dumps import DumpedFrame
from steadyframe.recording.sampling.sites import Place, RawStack, SiteTable

# For calls that no hook has labelled, as under `record()`.
CALLS: dict[Activity, tuple[str, ...]] = {
    "present": ("display.flip", "display.update", "indow.flip", ".present", "swap_buffers"),
    "events": ("event.get", "event.pump", "event.poll", "poll_events", "dispatch_events"),
}
HOOKED: dict[str, Activity] = {"present": "present", "events": "events", "pump": "events"}
EVENT_LOOP_FILES = ("asyncio/", "selectors.py", "uvloop/")
# pygame finds its icon and its font with this, inside `set_mode` and `Font`.
CALLED_FROM_C = "pygame/pkgdata.py"
# Operators whose time grows with what they are given. The numbers are `<<`, `@` and `**`.
SLOW_OPERATIONS = ("CONTAINS_OP", "DELETE_", "BINARY_SLICE", "STORE_SLICE", "BUILD_SLICE")
SLOW_ARITHMETIC = {3, 4, 8, 16, 17, 21}
HANDS_OVER_THE_GIL = ("CALL", "RESUME", "JUMP_BACKWARD")


class Named(NamedTuple):
    activity: Activity
    sites: list[int]
    """Outermost first."""


def name_sample(
    table: SiteTable, stack: RawStack, doing: Doing, *, working: bool, sleep_is_waiting: bool
) -> Named | None:
    """None if the thread was idle, or in steadyframe's own code."""
    places = table.places(stack)
    if not places or doing.kind in ("wait", "input", "own"):
        return None
    sites, known = sites_with_callee(table, places), table.stacks.sites
    last_own = next((at for at in reversed(range(len(sites))) if known[sites[at]].own), -1)
    called = [known[site] for site in sites[last_own + 1 :]]
    in_main_loop = table.main_loop in sites[last_own + 1 :]
    beneath = places[: next((at for at, place in enumerate(places) if place.own), len(places))]
    in_machinery = last_own >= 0 and any(place.machinery for place in beneath)
    if called and called[0] == Site("input"):
        return None
    if not working:
        if (
            doing.kind == "sleep"
            and table.main_loop in sites
            and last_own >= 0
            and not in_main_loop
        ):
            # Another of the toolkit's callbacks sleeps, and no frame can start meanwhile.
            return Named("between", [*sites, table.stacks.site(Site(doing.name))])
        is_idle = in_machinery or in_main_loop or last_own < 0
        return None if is_idle else Named("between", sites)
    if in_main_loop and _is_event_loop(known, places):
        return Named("sleep", []) if sleep_is_waiting else Named("await", [])
    if any(place.code is Loop._run_pump.__code__ for place in beneath):
        return Named("events", sites)
    if doing.kind != "code" and (in_machinery or last_own < 0):
        if places[0].machinery:
            sites.append(table.stacks.site(Site(doing.name)))
        return Named(HOOKED.get(doing.kind, "sleep" if sleep_is_waiting else "code"), sites)
    is_ours = places[0].machinery and not (places[0].at_call and table.is_passing_on(places[0]))
    if is_ours or any(table.files[place.code.co_filename].records for place in beneath):
        return Named("code", [])  # Part of the work, but of no line of the game's.
    if places[0].machinery:
        sites = sites_with_callee(table, [place for place in places if not place.machinery])
    elif places[0].runs_main_loop and places[0].at_call:
        return Named("present", sites)  # Back in the toolkit, and not yet idle: it is painting.
    for activity, endings in CALLS.items():
        if any(site.function.endswith(endings) for site in called):
            return Named(activity, sites)
    return Named("code", sites)


def sites_with_callee(table: SiteTable, places: list[Place]) -> list[int]:
    if not places:
        return []
    places = _outside_callbacks(table, places)
    sites, top = table.sites_of(places), places[0]
    is_call = top.at_call and not (top.machinery or top.runs_main_loop)
    callee = table.callee(top.code, top.offset) if is_call else None
    return sites if callee is None else [*sites, callee]


def _outside_callbacks(table: SiteTable, places: list[Place]) -> list[Place]:
    """Without Python that a C function called for itself, which would hide that function's name."""
    for at in reversed(range(len(places) - 1)):
        if table.files[places[at].code.co_filename].name == CALLED_FROM_C:
            return places[at + 1 :]
    return places


# The GIL changes hands only after a call, at a function's start or at a loop's end. An operator,
# `in` or a freeing has no such point, so a sample that waited for one shows what came next.


def corrected(table: SiteTable, stack: RawStack, dump: list[DumpedFrame]) -> list[int] | None:
    """The stack during the operation, or None if the sample had it right."""
    places = table.places(stack)
    top = table.stacks.sites[places[0].site]
    if (dump[0].filename, dump[0].line) == (places[0].code.co_filename, top.line):
        return None
    # The dump has no class names and no main loops, so the calls still running lend theirs.
    shared = 0
    for place, dumped in zip(reversed(places), reversed(dump[1:]), strict=False):
        same_line = place.machinery or table.stacks.sites[place.site].line == dumped.line
        if not same_line or place.code.co_filename != dumped.filename:
            break
        shared += 1
    names = {(each.code.co_filename, each.code.co_name): each.code.co_qualname for each in places}
    return table.sites_of(places[len(places) - shared :]) + [
        table.site_at(filename, line, names.get((filename, function), function))
        for filename, line, function in reversed(dump[: len(dump) - shared])
        if not table.files[filename].machinery
    ]


def without_line(table: SiteTable, stack: RawStack) -> list[int] | None:
    """All that is sure of a long operation: the calls around it."""
    places = table.places(stack)
    sites = table.sites_of(places[places[0].at_entry :])
    if not sites:
        return None
    around = table.stacks.sites[sites[-1]]._replace(line=None)
    return [*sites[:-1], table.stacks.site(around), table.stacks.site(LONG_OPERATION)]


def follows_slow_operator(call: Place) -> bool:
    """With no point between the two at which the GIL could have changed hands."""
    code = call.code.co_code[: call.offset + 2]
    steps = zip(map(opname.__getitem__, code[::2]), code[1::2], strict=True)
    *earlier, _call = (step for step in steps if step[0] != "CACHE")
    for name, argument in reversed(earlier):
        if name.startswith(HANDS_OVER_THE_GIL):
            break
        if name.startswith(SLOW_OPERATIONS) or (
            name == "BINARY_OP" and argument in SLOW_ARITHMETIC
        ):
            return True
    return False


def _is_event_loop(known: list[Site], places: list[Place]) -> bool:
    top = next(place for place in places if not place.machinery)
    return (known[top.site].file or "").startswith(EVENT_LOOP_FILES)
