"""Adds to a finding what the recorder's closer looks saw."""

from collections import Counter
from collections.abc import Iterable, Iterator

from steadyframe.analysis.calltree import locate
from steadyframe.analysis.findings.finding import Finding
from steadyframe.capture.model import CANVAS_ITEMS, Fact, FactKind, Site

SLEEPS = ("sleep", "time.delay", "time.wait", "after", "msleep")
# Collections that free fewer objects than this have only walked the living ones.
FEW_FREED = 1000
ALIKE = 1.5
MANY_ITEMS = 500


def is_sleep(call: str | None) -> bool:
    return any(f".{call}".endswith(f".{name}") for name in SLEEPS)


def about_images(finding: Finding, rows: Iterable[int]) -> Finding:
    """Whether most of the pixels that these lines drew were in the wrong format."""
    loop, sites = finding.log.loop, {finding.site, *finding.other_sites}
    areas: Counter[tuple[str, Site | None]] = Counter()
    for fact in _facts(finding, rows, "image"):
        drawn_at, loaded_at, *_ = (*(loop.stacks[fact.stack] if loop else ()), None, None)
        if drawn_at in sites:
            areas[fact.name, loaded_at] += fact.value
    wrong = Counter({key: area for key, area in areas.items() if key[0]})
    if 2 * wrong.total() <= areas.total():
        return finding
    return finding._replace(unconverted=wrong.most_common(1)[0][0])


def about_painting(finding: Finding, rows: Iterable[int]) -> Finding:
    counts = [fact.value for fact in _facts(finding, rows, "size") if fact.name == CANVAS_ITEMS]
    items = max(counts, default=0)
    return finding._replace(canvas_items=items) if items >= MANY_ITEMS else finding


def about_collections(finding: Finding, rows: list[int]) -> Finding:
    """Where the long collections were set off, and whether they found anything to free."""
    loop, facts = finding.log.loop, list(_facts(finding, rows, "gc"))
    if loop is None or not facts:
        return finding
    place = locate(loop.stacks, Counter(fact.stack for fact in facts).most_common(1)[0][0])
    # Any allocation can set one off, so a line is to blame only if it asks for it.
    if place.call is not None and f".{place.call}".endswith(".gc.collect"):
        return finding._replace(site=place.blamable[-1], call=place.call, stack=place.stack)
    longest = [max(each.us for each in loop.collections[r]) for r in rows if r in loop.collections]
    third = max(1, len(longest) // 3)
    is_steady = len(longest) > 1 and sum(longest[-third:]) < ALIKE * sum(longest[:third])
    freed = sum(fact.value for fact in facts) / len(facts)
    return finding._replace(walks_old_objects=is_steady and freed < FEW_FREED)


def _facts(finding: Finding, rows: Iterable[int], kind: FactKind) -> Iterator[Fact]:
    facts = {} if finding.log.loop is None else finding.log.loop.facts
    return (fact for row in rows for fact in facts.get(row, ()) if fact.kind == kind)
