"""A pass or fail against a performance budget."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from steadyframe.analysis.figures import FIGURES
from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.capture.model import BAD_ENDINGS
from steadyframe.core.checks import non_negative
from steadyframe.logs.terms import Doubt

# A healthy game capped at 60 measures a hair under 60 as often as over.
FPS_ALLOWANCE = 0.001
TABLE = "tool.steadyframe"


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
    loop: int | None = None
    """Which loop of a capture was judged."""
    loop_name: str | None = None


ENDED_BADLY = Outcome("ending", "ending", 0, 1, met=False)


def check(log: FrameLog, limits: Limits) -> list[Outcome]:
    """One outcome a limit, for each loop that took a turn at driving the screen. A run that ended
    badly has the one outcome "ending". Raises LogError, and so never passes, if it cannot judge."""
    if not isinstance(log, FrameLog) or not isinstance(limits, Limits):
        raise TypeError("log must come from load(), and limits must be Limits(...)")
    if log.ending is not None and log.ending.kind in BAD_ENDINGS:
        return [ENDED_BADLY]
    if all(limit is None for limit in limits):
        raise LogError(f"no limits: give some as flags, or in [{TABLE}] in pyproject.toml")
    log.require_every_frame("a pass or a fail")
    log.require_enough_to_judge(with_turns=True, despite_doubt=True)
    if log.doubt:
        return _judge_what_is_sound(log, log.doubt, limits)
    outcomes = []
    for turn in log.every_turn:
        # A menu that sleeps until the player acts has no frame rate to speak of.
        waits = turn is not log and 2 * sum(turn.idle_ms or ()) > sum(turn.frametime_ms)
        outcomes += _judge(
            turn, limits._replace(min_fps=None, max_p99_ms=None) if waits else limits
        )
    return outcomes


def _judge_what_is_sound(log: FrameLog, doubt: Doubt, limits: Limits) -> list[Outcome]:
    """One miss settles it. A pass needs every limit to be on a figure that is not in doubt."""
    sound = [name for name, figure in LIMITED_FIGURES.items() if figure in doubt.sound_figures]
    testable = Limits(**{name: getattr(limits, name) for name in sound})
    outcomes = _judge(log, testable)
    if testable != limits and all(outcome.met for outcome in outcomes):
        names = " and ".join(sound).replace("_", "-")
        only = f"; only {names} can be tested" if sound else ""
        raise LogError(f"{log.path}: {doubt.reason}{only}")
    return outcomes


def _judge(log: FrameLog, limits: Limits) -> list[Outcome]:
    figures, loop = log.figures(), (log.loop.id, log.loop.name) if log.loop else (None, None)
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
        outcomes.append(Outcome(name, figure, limit, value, met, *loop))
    return outcomes


def nearest_pyproject(folder: Path) -> Path | None:
    files = (each / "pyproject.toml" for each in (folder, *folder.parents))
    return next(filter(Path.is_file, files), None)


def read_limits(pyproject: Path) -> Limits:
    try:
        return _limits_in(tomllib.loads(pyproject.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise LogError(f"{pyproject}: TOML must be saved as UTF-8, and this is not") from error
    except (OSError, ValueError, LogError) as error:
        raise LogError(f"{pyproject}: {getattr(error, 'strerror', error)}") from error


def _limits_in(settings: dict[str, Any]) -> Limits:
    """A misspelt table or limit is an error, since it would otherwise pass for ever."""
    tables = dict(settings)
    for name, table in settings.items():
        if name.casefold() in ("tool", "tools") and isinstance(table, dict):
            tables |= {f"{name}.{key}": value for key, value in table.items()}
    for name, table in tables.items():
        is_ours = name.casefold().rpartition(".")[2] == "steadyframe"
        if is_ours and (name != TABLE or not isinstance(table, dict)):
            raise LogError(f"{name} is not read; the limits belong in a table [{TABLE}]")
    limits: dict[str, float] = {}
    for key, value in tables.get(TABLE, {}).items():
        field = key.replace("-", "_")
        if field not in Limits._fields:
            known = ", ".join(Limits._fields).replace("_", "-")
            raise LogError(f"[{TABLE}] has no setting {key}; it has {known}")
        if field in limits:
            raise LogError(f"{key} is given twice, in two spellings")
        _validate(key, value)
        limits[field] = value
    return Limits(**limits)


def _validate(name: str, limit: float) -> None:
    try:
        non_negative(name, limit)
    except (TypeError, ValueError) as error:
        raise LogError(str(error)) from None
