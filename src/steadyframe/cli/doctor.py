"""`steadyframe doctor`"""

import platform
import sys
from typing import Annotated

import typer
from rich.progress import track
from rich.table import Table

from steadyframe.cli.options import Json, above_zero
from steadyframe.cli.output import console, print_json, warn
from steadyframe.doctor.checkup import Unavailable, installed_timers, measure_apart


def doctor(
    fps: Annotated[float, typer.Option(callback=above_zero, help="The rate to ask for.")] = 60,
    seconds: Annotated[
        float, typer.Option(callback=above_zero, help="About how long to measure, in all.")
    ] = 8,
    json: Json = False,
) -> None:
    """Measure how accurately plain sleep, installed toolkits and Loop pace frames here."""
    names = installed_timers()
    results, skipped = {}, {}
    progress = console(stderr=True)
    for name in track(
        names, "Measuring", console=progress, transient=True, disable=not progress.is_terminal
    ):
        try:
            results[name] = measure_apart(name, fps, seconds / len(names))
        except Unavailable as reason:
            skipped[name] = str(reason)
    system = f"{sys.platform}, Python {platform.python_version()}"
    if json:
        timers = [{"name": name, **result._asdict()} for name, result in results.items()]
        print_json({"system": system, "target_fps": fps, "timers": timers, "skipped": skipped})
        return
    table = Table("Timer", title=f"Asked for {fps:g} fps on {system}", box=None)
    for heading in ("fps", "median jitter", "p95 jitter", "CPU"):
        table.add_column(heading, justify="right")
    for name, result in results.items():
        jitter = (f"{us:,.0f} us" for us in (result.median_error_us, result.p95_error_us))
        table.add_row(name, f"{result.fps:.2f}", *jitter, f"{result.cpu_pct:.1f}%")
    table.caption = "Jitter: an interval's distance from the period. CPU: of one core, waiting."
    console().print(table)
    for name, why in skipped.items():
        warn(f"skipped {name}: {why}")
