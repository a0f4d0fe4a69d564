"""How each statistic is named, shown and defined, in the terminal and on the page."""

from typing import NamedTuple

from steadyframe.core.stats import HITCH_EXCESS_MS, HITCH_RATIO, NEIGHBOURS


class Figure(NamedTuple):
    label: str
    pattern: str
    definition: str

    def show(self, value: float | None) -> str:
        return "-" if value is None else self.pattern.format(value)


MS, FPS = "{:,.2f} ms", "{:,.2f} fps"
FIGURES = {
    "frames": Figure("Frames", "{:,}", "The intervals counted."),
    "duration_s": Figure("Duration", "{:,.2f} s", "The sum of the frame times."),
    "target_fps": Figure("Target", "{:g} fps", "The rate asked for: the median, if it changed."),
    "mean_fps": Figure("Mean FPS", FPS, "Frames divided by duration."),
    "low_1pct_fps": Figure(
        "1% low", FPS, "1000 over the mean ms of the slowest 1% of frames, rounded up."
    ),
    "mean_ms": Figure("Mean frame", MS, "Duration divided by frames."),
    "median_ms": Figure("Median frame", MS, "Half of the frames took longer."),
    "p95_ms": Figure("p95 frame", MS, "5% of the frames took longer (linear interpolation)."),
    "p99_ms": Figure("p99 frame", MS, "1% of the frames took longer (linear interpolation)."),
    "max_ms": Figure("Worst frame", MS, "The longest frame."),
    "hitches": Figure(
        "Hitches",
        "{:,}",
        f"Frames at least {HITCH_RATIO} times, and {HITCH_EXCESS_MS:g} ms over, both their target "
        f"and the median of the {2 * NEIGHBOURS + 1} frames around them.",
    ),
    "work_mean_ms": Figure("Mean work", MS, "The part of a frame that was not spent waiting."),
    "work_p99_ms": Figure("p99 work", MS, "1% of the frames worked for longer."),
    "budget_used_pct": Figure("Budget used", "{:.0f}%", "Work as a share of the target's periods."),
}
