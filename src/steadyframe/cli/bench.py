"""`steadyframe bench`"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from steadyframe.analysis import bench as benching
from steadyframe.analysis.bench import Bench, Rounds
from steadyframe.analysis.loading import load
from steadyframe.analysis.log import FrameLog, LogError
from steadyframe.cli.compare import STATUSES
from steadyframe.cli.options import Json, MaxSlowdown, above_zero
from steadyframe.cli.output import UNUSABLE, console, fail, print_json, say
from steadyframe.cli.replay import TapeOption, open_tape
from steadyframe.cli.run import Game, program_of
from steadyframe.launch.replaying import Replayed, Replayer, ReplayStopped
from steadyframe.launch.saving import CaptureFile
from steadyframe.launch.versions import Version, VersionError, other_version
from steadyframe.render.bench import Pictures, as_json, in_words
from steadyframe.render.comparison import limit_in_words
from steadyframe.replay.pictures import Difference, first_difference

SECONDS, MOST_ROUNDS = 27.0, 200

Show = Callable[[str, float], None]


def bench(
    game: Game,
    tape: TapeOption,
    against: Annotated[
        str,
        typer.Option(metavar="REV_OR_FOLDER", help="The other version: a Git revision or a copy."),
    ] = "HEAD",
    max_slowdown: MaxSlowdown = None,
    allow_different_pictures: Annotated[
        bool, typer.Option("--allow-different-pictures", help="Judge anyway, as for new art.")
    ] = False,
    seconds: Annotated[
        float,
        typer.Option(callback=above_zero, help="How long to go on adding rounds."),
    ] = SECONDS,
    json: Json = False,
) -> None:
    """Replay a tape on two versions of a game: is it faster, and is it still the same game?"""
    deadline = time.monotonic() + seconds
    program = program_of(game)
    replayer = open_tape(tape, program)
    smallest = min(benching.SMALLEST_CHANGE_PCT, *filter(None, [max_slowdown, 100]))
    thresholds = [smallest, *filter(None, [max_slowdown])]
    try:
        with other_version(program, against) as other, _progress() as show:
            sides = _Sides(replayer, (other, Version("the working tree", program)), show)
            pictures = sides.check_pictures()
            result: Bench | None = None
            if pictures.first_difference is None or allow_different_pictures:
                result = benching.judge(sides.time(thresholds, deadline), sides.logs, smallest)
    except (VersionError, ReplayStopped) as error:
        fail(str(error))
    if json:
        print_json(as_json(result, pictures, max_slowdown))
    else:
        for line in in_words(result, pictures, against):
            say(line)
    if result is None:
        raise typer.Exit(UNUSABLE)
    if max_slowdown is not None:
        if not json:
            say()
            say(limit_in_words(result.comparison, max_slowdown))
        raise typer.Exit(STATUSES[result.comparison.against_limit(max_slowdown)])


class _Sides:
    """The other version and the working tree."""

    def __init__(self, replayer: Replayer, versions: tuple[Version, Version], show: Show) -> None:
        self._replayer, self._versions, self._show = replayer, versions, show
        self.logs: tuple[FrameLog, FrameLog] | None = None

    def check_pictures(self) -> Pictures:
        self._show("Checking the pictures", 0)
        with tempfile.TemporaryDirectory(prefix="steadyframe-") as folder:
            paths = [Path(folder, f"{side}.frames") for side in (0, 1)]
            old, new = (
                self._replay(version, CaptureFile(path, version.program.path))
                for version, path in zip(self._versions, paths, strict=True)
            )
            try:
                self.logs = load(paths[0]), load(paths[1])
            except LogError:
                self.logs = None  # Too few frames to say what moved.
        replayer = self._replayer
        runs = old.outcome.pictures, new.outcome.pictures
        from_play = replayer.difference(old), replayer.difference(new)
        if not any(from_play):
            return Pictures(replayer.frames)
        apart = first_difference(*runs) or _swapped(first_difference(*runs[::-1]))
        if from_play[0] and from_play[1] and (apart is None or apart.frame > from_play[1].frame):
            why = replayer.reason(self._versions[1], new)
            reason = f"neither version shows what the play did, probably because {why}"
            return Pictures(replayer.frames, from_play[1].frame, reason, self._photograph(apart))
        astray = 1 if from_play[1] else 0
        found = apart or from_play[astray]
        assert found is not None
        version = self._versions[astray]
        why = replayer.reason(version, (old, new)[astray])
        reason = f"{version.label} does not show what the play did, probably because {why}"
        return Pictures(replayer.frames, found.frame, reason, self._photograph(apart))

    def time(self, thresholds_pct: list[float], deadline: float) -> Rounds:
        rounds, began = Rounds(self._replayer.pictures, self._replayer.played_ms), time.monotonic()
        while True:
            order = (1, 0) if len(rounds) % 2 else (0, 1)  # Neither always goes first.
            outcomes = {side: self._replay(self._versions[side]).outcome for side in order}
            rounds.add(outcomes[0], outcomes[1])
            if rounds.frames < benching.FEWEST_FRAMES:
                raise ReplayStopped(f"too few frames to judge: {rounds.frames}; tape a longer play")
            now = time.monotonic()
            a_round = (now - began) / len(rounds)
            left = max(benching.FEWEST_ROUNDS - len(rounds), int((deadline - now) / a_round))
            is_enough = left <= 0 or (now > deadline and rounds.is_plain())
            if is_enough or len(rounds) >= MOST_ROUNDS or rounds.is_settled(thresholds_pct):
                return rounds
            self._show(f"Timing, round {len(rounds) + 1}", len(rounds) / (len(rounds) + left))

    def _replay(self, version: Version, capture: CaptureFile | None = None) -> Replayed:
        try:
            replayed = self._replayer.replay(version, capture)
        except ReplayStopped as error:
            raise ReplayStopped(f"the replay of {version.label} stopped: {error}") from None
        if mishap := self._replayer.mishap(replayed):
            last = replayed.printed.strip().rpartition("\n")[2]
            printed = f' (it last printed "{last}")' if last else ""
            raise ReplayStopped(f"no verdict: in {version.label}, {mishap}{printed}")
        return replayed

    def _photograph(self, difference: Difference | None) -> tuple[Path, ...]:
        if difference is None:
            return ()
        # Not in the working tree, which `bench` never touches.
        folder = Path(tempfile.mkdtemp(prefix="steadyframe-pictures-"))
        paths = [folder / f"frame-{difference.frame}-{side}.png" for side in ("before", "after")]
        for version, shot, path in zip(self._versions, difference.shots, paths, strict=True):
            if shot is not None:
                self._replayer.replay(version, photograph=(shot, path))
        return tuple(path for path in paths if path.exists())


def _swapped(difference: Difference | None) -> Difference | None:
    return difference and difference._replace(shots=difference.shots[::-1])


@contextmanager
def _progress() -> Iterator[Show]:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    terminal = console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    # Drawn only between replays, so as not to disturb them.
    with Progress(
        *columns,
        console=terminal,
        transient=True,
        auto_refresh=False,
        disable=not terminal.is_terminal,
    ) as progress:
        task = progress.add_task("", total=1)
        yield lambda text, done: progress.update(
            task, description=text, completed=done, refresh=True
        )
