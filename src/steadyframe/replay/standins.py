"""Puts every stand-in in place, in the game's process and beneath the recorder's hooks."""

import builtins
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from steadyframe.replay import chance, clocks, guard, loops, pygame
from steadyframe.replay.deck import Deck
from steadyframe.replay.files import calls
from steadyframe.replay.files.keeping import Keeping
from steadyframe.replay.files.overlay import Overlay
from steadyframe.replay.files.places import Places
from steadyframe.replay.patches import AnyFunction
from steadyframe.replay.playback import Host, Manner, Playback
from steadyframe.replay.tape import Header, Tape, TapeWriter
from steadyframe.replay.taping import Taping
from steadyframe.toolkits.patching import Patches, exiting_after

# Another toolkit needs a package like `pygame`, which tells the deck of each look at the events,
# each wait and each picture; and it then leaves `guard.OTHER_TOOLKITS`.
TOOLKITS = (pygame,)
OUTCOME = "outcome.json"

End = Callable[[int], NoReturn]


class StandIns:
    def __init__(self, deck: Deck, files: calls.Files) -> None:
        self._deck, self._files = deck, files
        patches = Patches()
        clocks.install(patches, deck)
        chance.install(patches, deck.header.seed)
        for toolkit in TOOLKITS:
            toolkit.install(patches, deck)
        loops.install(patches, deck)
        patches.wrap(builtins, "input", partial(_typing, deck))
        patches.wrap(os, "_exit", partial(exiting_after, self.close))
        guard.install(patches, deck, files if isinstance(files, Overlay) else None)
        calls.install(patches, files)
        deck.note("platform", sys.platform)
        deck.note("python", "{}.{}".format(*sys.version_info))

    def note(self, name: str, value: str) -> None:
        self._deck.note(name, value)

    def main_thread_ended(self) -> None:
        """A replay ends with the game's loop, though another thread may never end."""
        if self._deck.is_replay and self._deck.is_game_thread() and self._deck.has_presented:
            self._deck.close()

    def close(self) -> None:
        if isinstance(self._files, Keeping):
            self._files.keep_code()
        self._deck.close()


def for_taping(path: Path, header: Header, places: Places, end: End) -> StandIns:
    deck = Taping(TapeWriter(path.open("wb"), header), header, end)
    return StandIns(deck, Keeping(places, deck))


def for_replay(tape: Tape, manner: Manner, places: Places, scratch: Path, host: Host) -> StandIns:
    sys.dont_write_bytecode = True
    (scratch / "files").mkdir()
    overlay = Overlay(places, str(scratch / "files"))
    overlay.orders = tape.listings
    deck = Playback(tape, manner, scratch / OUTCOME, host)
    try:
        overlay.restore(tape.files.values())
    except (OSError, ValueError):
        deck.refuse("the files on the tape cannot be laid out; it may be damaged")
    return StandIns(deck, overlay)


def _typing(deck: Deck, real: AnyFunction) -> AnyFunction:
    def typed(prompt: object) -> str | None:
        try:
            return str(real(prompt))
        except EOFError:
            return None

    def input(prompt: Any = "") -> str:
        if deck.is_replay:
            print(prompt, end="", flush=True)
        line = deck.answer("input", partial(typed, prompt))
        if line is None:
            raise EOFError("EOF when reading a line")
        return str(line)

    return input
