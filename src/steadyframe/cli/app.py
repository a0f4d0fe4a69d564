"""Assembles the commands."""

import gc
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from steadyframe import __version__

COMMANDS = (
    "demo",
    "doctor",
    "run",
    "replay",
    "bench",
    "explain",
    "stats",
    "check",
    "compare",
    "report",
    "export",
)
GAMES = {"run", "replay", "bench"}
SETTINGS: dict[str, dict[str, Any]] = {
    # Everything from the script or module on belongs to the game.
    **{name: {"allow_interspersed_args": False, "ignore_unknown_options": True} for name in GAMES},
    # `--before a b --after c d` is beyond what an option can declare.
    "compare": {"ignore_unknown_options": True},
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"steadyframe {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run a game at a steady rate, measure it, and find out why frames are slow."""


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in names:
        command = getattr(import_module(f"steadyframe.cli.{name}"), name)
        app.command(name, context_settings=SETTINGS.get(name))(command)
    return app


def run_command_line() -> None:
    asked = tuple(name for name in COMMANDS if sys.argv[1:2] == [name])
    needed = () if sys.argv[1:] == ["--version"] else asked or COMMANDS
    try:
        # Loading only the command asked for keeps start-up short. On Windows Typer would expand
        # wildcards, ~ and variables in the arguments, which for a game `python` does not.
        build(needed)(prog_name="steadyframe", windows_expand_args=GAMES.isdisjoint(asked))
    finally:
        gc.freeze()  # Spares the exit a walk through every object of the large libraries.
