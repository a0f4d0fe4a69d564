"""A capture's samples in speedscope's own format."""

import json
from pathlib import Path
from typing import Any

from steadyframe.analysis.blame import KINDS, slow_frames, tree_of_frame
from steadyframe.analysis.calltree import CallTree, qualified_name, shown_stack
from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.analysis.ordinary import ordinary_frame
from steadyframe.capture.model import Site

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
SLOW_FRAMES = 20


def write_speedscope(log: FrameLog, path: Path) -> None:
    if log.loop is None or log.capture is None:
        raise LogError(f"{log.path}: only a capture has stacks for speedscope")
    ordinary = ordinary_frame(log, with_hitches=True)
    trees = {"All frames": ordinary.tree.scaled(ordinary.frames)}
    trees["An ordinary frame"] = ordinary_frame(log).tree
    for frame in slow_frames(log)[:SLOW_FRAMES]:
        name = f"Frame {frame.frame_index}, {frame.ms:.0f} ms"
        trees[name] = tree_of_frame(log.loop, frame.row)
    for pause in log.capture.pauses:
        if pause.kind == "start-up":
            trees["Start-up"] = CallTree.of(log.capture.stacks, [pause.samples])
    numbers: dict[Site, int] = {}
    profiles = [_profile(name, tree, numbers) for name, tree in trees.items()]
    frames = [
        {"name": qualified_name(site)}
        | {key: value for key, value in (("file", site.file), ("line", site.line)) if value}
        for site in numbers
    ]
    document = {"$schema": SCHEMA, "name": log.capture.program, "exporter": "steadyframe"}
    path.write_text(json.dumps({**document, "shared": {"frames": frames}, "profiles": profiles}))


def _profile(name: str, tree: CallTree, numbers: dict[Site, int]) -> dict[str, Any]:
    samples = []
    for path in tree.paths:
        activity = "thread" if path.activity == "held" else path.activity
        is_apart = activity in ("thread", "stopped") or not path.stack
        stack = (Site(KINDS.get(activity, activity)),) * is_apart + shown_stack(path)
        samples.append([numbers.setdefault(site, len(numbers)) for site in stack])
    return {
        "type": "sampled",
        "name": name,
        "unit": "milliseconds",
        "startValue": 0,
        "endValue": tree.ms,
        "samples": samples,
        "weights": [path.ms for path in tree.paths],
    }
