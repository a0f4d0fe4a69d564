"""Writes an output file without risking any file that exists."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from steadyframe.cli.output import fail


def check_target(target: Path, inputs: Sequence[Path], *, force: bool) -> None:
    if not os.path.exists(target):  # `Path.exists` raises for a name that is too long.
        return
    if any(os.path.exists(each) and target.samefile(each) for each in inputs):
        fail(f"{target} is an input; choose another name for the output")
    if not target.is_file():
        fail(f"{target} is not an ordinary file")
    if not force:
        fail(f"{target} exists; pass --force to replace it")


def save(target: Path, write: Callable[[Path], None]) -> None:
    draft = target.with_name(f".steadyframe.{os.getpid()}.part")
    try:
        draft.touch()
        write(draft)
        draft.replace(target)
    except OSError as error:
        fail(f"cannot write {target}: {error.strerror or error}")
    finally:
        if os.path.exists(draft):
            draft.unlink()
