"""`steadyframe report`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from steadyframe.cli.inputs import Reading, reads_logs
from steadyframe.cli.options import Force, above_zero
from steadyframe.cli.output import say
from steadyframe.cli.saving import check_target, save

FLAGS = {"start_s": "--from", "end_s": "--to"}


@reads_logs
def report(
    files: Annotated[
        list[Path], typer.Argument(help="Captures or logs; several overlay.", show_default=False)
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="The page, such as report.html.")],
    reading: Reading,
    target_fps: Annotated[
        float | None,
        typer.Option(callback=above_zero, help="The budget line. Default: the log's own, or 60."),
    ] = None,
    force: Force = False,
) -> None:
    """Write one interactive HTML page that works offline."""
    from steadyframe.render.page import write_report  # Needs the analysis extra.

    check_target(output, files, force=force)
    logs = reading.load_and_name(files)
    if any(log.turns for log in logs):
        reading.picks.clear()  # The page names its loops, which need not be the main ones.
    chosen_with = [
        f"{FLAGS.get(name, '--' + name.replace('_', '-'))} {value:{'g' * isinstance(value, float)}}"
        for name, value in reading._asdict().items()
        if value is not None
    ]
    save(output, partial(write_report, logs, target_fps=target_fps, chosen_with=chosen_with))
    say(f"Wrote {output}")
