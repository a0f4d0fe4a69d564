"""What `explain --json` prints."""

from typing import Any

from steadyframe.analysis.blame import Cause, group_causes, slow_frames
from steadyframe.analysis.calltree import Function, function_of
from steadyframe.analysis.findings import Finding, findings
from steadyframe.analysis.log import FrameLog
from steadyframe.analysis.ordinary import OrdinaryFrame, ordinary_frame
from steadyframe.capture.model import MAIN_LOOP, Capture, Ending, LoopCapture, Pause, Site, Stack
from steadyframe.render.causes import site_of
from steadyframe.render.findings import worded
from steadyframe.render.pauses import main_cause, not_counted

Json = dict[str, Any]


def explained(log: FrameLog) -> Json:
    assert log.capture is not None
    assert log.loop is not None
    frames = slow_frames(log)
    return {
        **of_the_run(log.capture, log.ending),
        "findings": [finding_as_json(finding, log) for finding in findings(log)],
        "notes": list(not_counted(log)),
        "loop": _loop(log.loop),
        "other_loops": [_loop(other) for other in log.capture.loops if other is not log.loop],
        "slow_frames": [
            {
                "index": frame.frame_index,
                "ms": frame.ms,
                "typical_ms": frame.typical_ms,
                "cause": _cause(frame.cause),
                "zones": [{"path": z.path, "ms": z.ms, "calls": z.calls} for z in frame.zones],
            }
            for frame in frames
        ],
        "causes": [
            {"hitches": len(group.frames), "ms": group.ms, "cause": _cause(group.cause)}
            for group in group_causes(frames)
        ],
        "ordinary_frame": _ordinary(ordinary_frame(log), log.loop),
    }


def of_the_run(capture: Capture, ending: Ending | None) -> Json:
    """All that can be said of a run with no frames."""
    pauses = [_pause(capture, pause) for pause in capture.pauses]
    return {
        "program": capture.program,
        "ending": ending and ending_as_json(ending),
        "findings": [],
        "start_up": next((each for each in pauses if each["kind"] == "start-up"), None),
        "pauses": [each for each in pauses if each["kind"] != "start-up"],
        "notes": capture.notes,
        "loop": None,
        "other_loops": [],
        "slow_frames": [],
        "causes": [],
        "ordinary_frame": None,
    }


def ending_as_json(ending: Ending) -> Json:
    return {**ending._asdict(), **_site(site_of(ending)), "stack": _stack(ending.stack)}


def finding_as_json(finding: Finding, log: FrameLog) -> Json:
    words = worded(finding, log)
    return {
        "kind": finding.kind,
        "text": words.text,
        **_site(finding.site),
        "call": finding.call,
        "calls_per_frame": finding.calls_per_frame,
        "ms": finding.ms,
        "hitches": finding.hitches,
        "source": words.source,
        "advice": words.advice,
        "loop": finding.log.loop and finding.log.loop.id,
    }


def _ordinary(ordinary: OrdinaryFrame, loop: LoopCapture) -> Json:
    whole_ms = ordinary.whole_ms
    callers: dict[Function, list[Json]] = {}
    callees: dict[Function | None, list[Json]] = {}
    for (caller, callee), ms in sorted(ordinary.own.calls.items(), key=lambda call: -call[1]):
        if caller is not None:
            callers.setdefault(callee, []).append({**_site(Site(*caller)), "ms": ms})
            callees.setdefault(caller, []).append({**_site(Site(*callee)), "ms": ms})
    return {
        "work_ms": ordinary.work_ms if loop.work_measured else None,
        "gc_ms": ordinary.gc_ms,
        "present_ms": ordinary.activities.get("present", 0.0),
        "events_ms": ordinary.activities.get("events", 0.0),
        "functions": [
            {
                **_site(function.site),
                "ms": function.total_ms,
                "self_ms": function.self_ms,
                "share_pct": 100 * function.total_ms / whole_ms if whole_ms else 0.0,
                "callers": callers.get(function_of(function.site), []),
                "callees": callees.get(function_of(function.site), []),
            }
            for function in ordinary.functions
        ],
        "lines": [
            {
                **_site(site),
                "call": call,
                "ms": ms,
                "calls_per_frame": ordinary.calls_per_frame.get(site),
            }
            for site, call, ms in ordinary.lines
        ],
        "zones": [{"path": path, "ms": ms} for path, ms in ordinary.zones.items()],
    }


def _pause(capture: Capture, pause: Pause) -> Json:
    spot = main_cause(capture, pause)
    cause = {**_site(spot and spot.site), "call": spot and spot.call}
    return {"kind": pause.kind, "start_ms": pause.start_us / 1000, "ms": pause.us / 1000, **cause}


def _loop(loop: LoopCapture) -> Json:
    return {"id": loop.id, "source": loop.source, "name": loop.name, "frames": loop.frames}


def _site(site: Site | None) -> Json:
    if site is None:
        return dict.fromkeys(("function", "qualified_name", "file", "line"))
    function = site.function.rpartition(".")[2]
    return {
        "function": function,
        "qualified_name": site.function,
        "file": site.file,
        "line": site.line,
    }


def _stack(stack: Stack) -> list[Json]:
    return [_site(site) for site in stack if site != MAIN_LOOP]


def _cause(cause: Cause) -> Json:
    return {
        "kind": cause.kind,
        **_site(cause.site),
        "ms": cause.ms,
        "call": cause.call,
        "stack": _stack(cause.stack),
    }
