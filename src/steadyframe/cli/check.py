"""`steadyframe check`"""

from pathlib import Path
from typing import Annotated

import typer

from steadyframe.analysis import gate
from steadyframe.analysis.figures import FIGURES
from steadyframe.cli.inputs import LogFile, Reading, reads_logs
from steadyframe.cli.options import Json
from steadyframe.cli.output import fail, print_json, say

MISSED = 1


@reads_logs
def check(
    file: LogFile,
    reading: Reading,
    min_fps: Annotated[float | None, typer.Option(help="Lowest mean FPS; 0.1% is allowed.")] = None,
    max_p99_ms: Annotated[float | None, typer.Option(help="Longest p99 frame time.")] = None,
    max_work_p99_ms: Annotated[float | None, typer.Option(help="Longest p99 work.")] = None,
    max_hitches: Annotated[int | None, typer.Option(help="Most hitches.")] = None,
    config: Annotated[
        Path | None,
        typer.Option(help="The file with the limits. Default: the nearest pyproject.toml."),
    ] = None,
    json: Json = False,
) -> None:
    """Test a run against a budget. Exits with 0 if met, 1 if missed, 2 if it cannot tell."""
    source = config or gate.nearest_pyproject(Path.cwd())
    configured = gate.Limits() if source is None else gate.read_limits(source)
    if config and configured == gate.Limits():
        fail(f"{config}: it has no limits under [{gate.TABLE}]")
    flags = gate.Limits(min_fps, max_p99_ms, max_work_p99_ms, max_hitches)._asdict()
    limits = configured._replace(**{name: flag for name, flag in flags.items() if flag is not None})
    (log,) = reading.load_and_name([file])
    outcomes = gate.check(log, limits)
    met = all(outcome.met for outcome in outcomes)
    if json:
        print_json(
            {
                "met": met,
                "limits": [outcome._asdict() for outcome in outcomes],
                "subject": log.subject,
                "warnings": log.warnings,
            }
        )
    else:
        for outcome in outcomes:
            # Not rounded as in `stats`, or a value just inside its limit could look outside it.
            say(
                f"{'ok' if outcome.met else 'MISSED':<7} {FIGURES[outcome.figure].label:<10}"
                f"{outcome.value:>10.6g}   {outcome.name} {outcome.limit:g}"
            )
        say("The budget is met." if met else "The budget is missed.")
    if not met:
        raise typer.Exit(MISSED)
