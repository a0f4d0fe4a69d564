"""What to change: the few things whose mending would gain the game most."""

from steadyframe.analysis.findings import every_frame, growth, hitches
from steadyframe.analysis.findings.finding import Finding
from steadyframe.analysis.log import FrameLog

__all__ = ["Finding", "findings"]

MOST_FINDINGS = 3
# Beside the largest gain, one under this share of it is a distraction.
SMALLEST_SHARE = 0.02


def findings(log: FrameLog) -> list[Finding]:
    """For every loop that took a turn, the largest gain first. Other tools' logs have none."""
    if "findings" not in vars(log):
        vars(log)["findings"] = _largest(log)
    return list(vars(log)["findings"])


def _largest(log: FrameLog) -> list[Finding]:
    found = [each for turn in log.every_turn if turn.loop for each in _of_one_loop(turn)]
    found.sort(key=lambda finding: -finding.gain_ms)
    kept: list[Finding] = []
    for finding in found:
        is_new = not any(_is_the_same(finding, other) for other in kept)
        if is_new and finding.gain_ms >= SMALLEST_SHARE * found[0].gain_ms:
            kept.append(finding)
    return kept[:MOST_FINDINGS]


def _of_one_loop(log: FrameLog) -> list[Finding]:
    found = every_frame.find(log) + hitches.find(log)
    if (grown := growth.find(log)) is None:
        return found
    # What grew is also what is slow by the end, and the growth is the more useful thing to say.
    same = [each for each in found if growth.explains(grown, each)]
    gain_ms = max(grown.gain_ms, sum(each.gain_ms for each in same))
    return [grown._replace(gain_ms=gain_ms), *(each for each in found if each not in same)]


def _is_the_same(one: Finding, other: Finding) -> bool:
    if one.site is None or other.site is None:
        return one.kind == other.kind and one.site == other.site
    if one.kind == other.kind == "thread":
        return one.site[:2] == other.site[:2]
    return one.site == other.site and (one.call == other.call or None in (one.call, other.call))
