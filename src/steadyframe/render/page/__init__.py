"""One self-contained HTML page."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from steadyframe.analysis.figures import FIGURES
from steadyframe.analysis.log import FrameLog
from steadyframe.render.page import words
from steadyframe.render.page.plotted import not_plotted, plotted, short_names
from steadyframe.render.page.series import page_data

SCRIPTS = ("plots.js", "flame.js", "page.js")


def write_report(
    logs: Sequence[FrameLog],
    path: Path,
    target_fps: float | None = None,
    chosen_with: Sequence[str] = (),
) -> None:
    """`chosen_with` are the options that chose the frames, such as "--from 2"."""
    from plotly.offline import get_plotlyjs

    def asset(name: str) -> str:
        return files(__name__).joinpath(name).read_text("utf-8")

    template = jinja2.Template(asset("page.html"), autoescape=True, trim_blocks=True)
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    drawn = plotted(logs)
    figures = [each.log.figures() for each in drawn]
    page = template.render(
        runs=page_data(drawn, target_fps),
        names=short_names([log.path for log in logs]),
        words={number: words.of_run(log) for number, log in enumerate(logs, 1)},
        files=[(not_plotted(log, drawn), log.warnings) for log in logs],
        comparison=words.of_comparison(*logs) if len(logs) == 2 else None,
        choices=list(words.of_choices(chosen_with, target_fps)),
        summary=[
            (figure, [figure.show(each[name]) for each in figures])
            for name, figure in FIGURES.items()
            if any(each[name] is not None for each in figures)
        ],
        mixed_intervals=len({log.interval_kind for log in logs}) > 1,
        style=Markup(asset("page.css")),
        scripts=[Markup(asset(name)) for name in SCRIPTS],
        plotly=Markup(get_plotlyjs()),
    )
    path.write_text(page, "utf-8", errors="backslashreplace")
