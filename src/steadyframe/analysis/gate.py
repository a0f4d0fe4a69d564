"""A pass or fail against a performance budget."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from steadyframe.analysis.figures import FIGURES
from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.core.checks import non_negative

# A healthy game capped at 60 measures a hair under 60 as often as over.
FPS_ALLOWANCE = 0.001


class Limits(NamedTuple):
    min_fps: float | None = None
    max_p99_ms: float | None = None
    max_work_p99_ms: float | None = None
    max_hitches: float | None = None


LIMITED_FIGURES = {
    "min_fps": "mean_fps",
    "max_p99_ms": "p99_ms",
    "max_work_p99_ms": "work_p99_ms",
    "max_hitches": "hitches",
}


class Outcome(NamedTuple):
    name: str
    """As the flag spells it, such as "min-fps"."""
    figure: str
    limit: float
    value: float
    met: bool


def check(log: FrameLog, limits: Limits) -> list[Outcome]:
    """One outcome a limit. Raises LogError, and so never passes, if it cannot judge."""
    if all(limit is None for limit in limits):
        raise LogError("no limits: give some as flags, or in [tool.steadyframe] in pyproject.toml")
    log.require_enough_to_judge()
    figures = log.figures()
    outcomes = []
    for field, limit in limits._asdict().items():
        if limit is None:
            continue
        name, figure = field.replace("_", "-"), LIMITED_FIGURES[field]
        _validate(name, limit)
        value = figures[figure]
        if value is None:
            raise LogError(f"{log.path}: no {FIGURES[figure].label} figure here to test {name} on")
        met = value >= limit * (1 - FPS_ALLOWANCE) if field == "min_fps" else value <= limit
        outcomes.append(Outcome(name, figure, limit, value, met))
    return outcomes


def nearest_pyproject(folder: Path) -> Path | None:
    files = (each / "pyproject.toml" for each in (folder, *folder.parents))
    return next(filter(Path.is_file, files), None)


def read_limits(pyproject: Path) -> Limits:
    try:
        settings = tomllib.loads(pyproject.read_text("utf-8-sig"))
        table = dict(settings.get("tool", {}).get("steadyframe", {}))
        for key, value in table.items():
            # A misspelt limit would otherwise pass for ever.
            if key.replace("-", "_") not in Limits._fields:
                known = ", ".join(Limits._fields).replace("_", "-")
                raise LogError(f"[tool.steadyframe] has no setting {key}; it has {known}")
            _validate(key, value)
    except (OSError, ValueError, TypeError, AttributeError, LogError) as error:
        raise LogError(f"{pyproject}: {getattr(error, 'strerror', error)}") from error
    return Limits(**{key.replace("-", "_"): value for key, value in table.items()})


def _validate(name: str, limit: float) -> None:
    try:
        non_negative(name, limit)
    except (TypeError, ValueError) as error:
        raise LogError(str(error)) from None
