"""What an exception that ends a run says of it."""

from steadyframe.capture.model import Ending
from steadyframe.core.loop import LoopStopped
from steadyframe.recording.sampling.sites import SiteTable, where_raised


class TimeIsUp(LoopStopped, SystemExit):
    """If the game does not catch it, it ends the thread or the program quietly."""

    code = 0


class TimeIsUpInterrupt(SystemExit, KeyboardInterrupt):
    """A loop with no window is ended by Ctrl-C, and cleans up for that. Uncaught, it is quiet."""

    code = 0


def ending_by(error: BaseException, table: SiteTable) -> Ending:
    # Not `Exception`s: the game, or asyncio, is leaving on purpose.
    if isinstance(error, SystemExit | GeneratorExit) or type(error).__name__ == "CancelledError":
        return Ending("finished")
    stack = table.spell(where_raised(error))
    if isinstance(error, KeyboardInterrupt):
        return Ending("interrupted", stack, "SIGINT")
    # Only its name: the message may hold the player's data.
    kind = type(error)
    name = f"{kind.__module__}.error" if kind.__name__ == "error" else kind.__name__
    return Ending("crashed", stack, name)
