"""Turns captures and frame-time logs into decisions.

Captures need only the standard library. Other logs, and `dataframe()`, need the analysis extra.
"""

from steadyframe.analysis.comparison import Comparison, compare
from steadyframe.analysis.gate import Limits, check
from steadyframe.analysis.loading import load
from steadyframe.analysis.log import FrameLog, LogError

__all__ = ["Comparison", "FrameLog", "Limits", "LogError", "check", "compare", "load"]
