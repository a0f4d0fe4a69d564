"""Turns captures and frame-time logs into decisions.

Captures need only the standard library. Other logs, and `dataframe()`, need the analysis extra.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from steadyframe.analysis.loading import load
from steadyframe.analysis.log import FrameLog, LogError

__all__ = ["Comparison", "FrameLog", "Limits", "LogError", "check", "compare", "load"]

if TYPE_CHECKING:
    from steadyframe.analysis.comparison import Comparison, compare
    from steadyframe.analysis.gate import Limits, check
else:
    # Imported on use, since every command that reads a file would wait for them.
    _HOMES = {
        "Comparison": "comparison",
        "compare": "comparison",
        "Limits": "gate",
        "check": "gate",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
