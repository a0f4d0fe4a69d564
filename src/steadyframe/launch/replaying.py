"""Replays a tape in a child process, and tells how its pictures compare with the play's."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from steadyframe.capture.model import Ending
from steadyframe.launch.plan import Plan, ReplayPlan
from steadyframe.launch.program import Program
from steadyframe.launch.saving import CaptureFile
from steadyframe.launch.versions import Version, folder_of, script_of, tracked
from steadyframe.launch.watching import watch
from steadyframe.replay import identity
from steadyframe.replay.files.places import Places
from steadyframe.replay.pictures import Difference, Shot, count_frames, first_difference
from steadyframe.replay.playback import Outcome
from steadyframe.replay.reasons import likely_reason
from steadyframe.replay.standins import OUTCOME
from steadyframe.replay.tape import Header, Kept, TapeError, read_tape

# A turn may take this many seconds, or this many times the play's longest, before it has hung.
PATIENCE, PATIENCE_RATIO = 15, 5
PHOTOGRAPH = "picture.png"
HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


class ReplayStopped(Exception):
    """One line on why the replay could not go on."""


class Replayed(NamedTuple):
    outcome: Outcome
    ending: Ending
    folder: Path | None
    """Where the game's own code is."""
    printed: str
    """The end of what the game printed, if that was not shown."""


def new_header(program: Program) -> Header:
    return identity.new_header(_name(program), script_of(program), program.arguments)


class Replayer:
    def __init__(self, path: Path, program: Program) -> None:
        """Raises `TapeError`."""
        self._path = path.resolve()
        self.tape = tape = read_tape(path)
        self.pictures: list[tuple[int, ...]] = []
        self.played_ms: list[float] = []
        """How long each turn took in the play."""
        for turn in tape.turns():
            self.pictures.append(tuple(turn.pictures))
            self.played_ms.append(sum(beat.worked + beat.waited for beat in turn.beats) / 1000)
        if not identity.is_same_game(tape.header, _name(program), script_of(program)):
            other = tape.header.game
            which = f"also called {other}" if other == _name(program) else other
            raise TapeError(f"the tape was made by another game, {which}")
        self.frames = count_frames(self.pictures)
        if not self.frames:
            raise TapeError("the tape ends before the game's first frame")
        self._patience = min(3600, max(PATIENCE, PATIENCE_RATIO * max(self.played_ms) / 1000))
        self._folder = folder_of(program)
        places = Places([str(self._folder)])
        paths = {place: found for place in tape.files if (found := places.path(place))}
        # What the game only reads and Git holds is part of the game, and may be what was edited.
        only_read = {paths[place]: place for place in paths if not tape.files[place].changed}
        self._from_disk = [only_read[each] for each in tracked(list(only_read), self._folder)]
        self.overridden = [
            place
            for place in only_read.values()
            if place not in self._from_disk and _has_changed(paths[place], tape.files[place])
        ]
        """Files that the play only read, and that a replay reads as they were then."""

    def replay(
        self,
        version: Version,
        capture: CaptureFile | None = None,
        *,
        output: int | None = None,
        is_quiet: bool = True,
        is_watched: bool = False,
        photograph: tuple[Shot, Path] | None = None,
    ) -> Replayed:
        """With no `capture` nothing is recorded or checked, so that the timings are clean."""
        with (
            tempfile.TemporaryDirectory(prefix="steadyframe-", ignore_cleanup_errors=True) as name,
            tempfile.TemporaryFile() as printed,
        ):
            scratch = Path(name).resolve()
            replay = ReplayPlan(
                tape=str(self._path),
                scratch=str(scratch),
                folders=[str(version.path(self._folder)), str(self._folder)],
                moved=list(map(str, version.moved or ())),
                from_disk=self._from_disk,
                checks_pictures=capture is not None,
                is_watched=is_watched,
                photograph=photograph and (*photograph[0], str(scratch / PHOTOGRAPH)),
            )
            draft = None if capture is None else str(capture.draft)
            environment = {**os.environ, **({} if is_watched else HEADLESS)}
            environment["PYTHONHASHSEED"] = str(self.tape.header.hash_seed)
            if "PYTHONPATH" in environment:  # The other version starts in another folder.
                entries = environment["PYTHONPATH"].split(os.pathsep)
                environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries))
            streams = (printed.fileno(),) * 2 if is_quiet else (output, None)
            ended = watch(
                Plan(version.own_program(), draft, dense=True, replay=replay),
                None,
                lambda _: None,
                environment=environment,
                start_in=version.path(Path.cwd().resolve()),
                streams=streams,
                patience=self._patience,
            )
            if capture is not None:
                capture.end(ended.ending)
            if photograph and (scratch / PHOTOGRAPH).exists():
                shutil.move(scratch / PHOTOGRAPH, photograph[1])
            outcome = Outcome.load(scratch / OUTCOME)
            printed.seek(max(0, printed.seek(0, os.SEEK_END) - 2000))
            tail = printed.read().decode(errors="replace")
        if ended.ending.kind == "interrupted":
            raise KeyboardInterrupt
        if reason := outcome.facts.get("refused"):
            raise ReplayStopped(reason)
        if module := outcome.facts.get("stray"):
            raise ReplayStopped(f"it imported {module} from the working tree, and not its own")
        return Replayed(outcome, ended.ending, ended.folder, tail)

    def difference(self, replayed: Replayed) -> Difference | None:
        return first_difference(self.pictures, replayed.outcome.pictures)

    def mishap(self, replayed: Replayed) -> str | None:
        """How the replay ended, if badly and not as the play did."""
        ending, crash = replayed.ending, replayed.outcome.facts.get("crash")
        if crash is not None and crash == self.tape.facts.get("crash"):
            return None
        if crash is None and "ended" in replayed.outcome.facts:
            return None
        how = {"hung": "hung", "killed": "was killed"}.get(ending.kind, "crashed")
        detail = crash or ending.detail
        site = next((each for each in reversed(ending.stack) if each.own), None)
        where = f" in {site.function} ({site.file}:{site.line})" if site else ""
        return f"the game {how}{where}" + (f" with {detail}" if detail else "")

    def reason(self, version: Version, replayed: Replayed) -> str:
        places = Places([str(version.path(self._folder))])
        reason = likely_reason(self.tape, replayed.outcome.facts, places, version.program.arguments)
        return self.mishap(replayed) or reason


def _name(program: Program) -> str:
    script = script_of(program)
    if script is None or (program.is_module and script.name == "__main__.py"):
        return program.target if program.is_module else program.path.name
    return script.parent.name if script.name == "__main__.py" else script.name


def _has_changed(path: Path, kept: Kept) -> bool:
    try:
        return path.read_bytes() != kept.content or kept.was != "file"
    except OSError:
        return kept.was == "file"
