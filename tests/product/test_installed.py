"""The product as users get it: installed outside the checkout, and frozen into a game."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import pytest
from support import FIXTURE, PRESENTMON, PROJECT, log_file, need, need_program, presentmon, python

pytestmark = pytest.mark.timeout(900)
# NumPy is not listed, because pygame itself imports it wherever it is installed.
HEAVY = ("polars", "plotly", "jinja2", "typer", "rich")


@pytest.fixture
def source(tmp_path):
    need("build")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, tmp_path)
    shutil.copytree(PROJECT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def installed(requirement):
    """Returns a function that runs the installed command, in an empty folder."""
    venv.create("env", with_pip=True)
    scripts = Path("env", "Scripts" if os.name == "nt" else "bin").absolute()
    subprocess.run([scripts / "python", "-m", "pip", "install", "-q", requirement], check=True)
    Path("elsewhere").mkdir()

    def run(*arguments):
        command = [scripts / "steadyframe", *map(str, arguments)]
        return subprocess.run(command, cwd="elsewhere", capture_output=True, text=True)

    return run


def commands():
    """Each with whether it needs the analysis extra."""
    log = log_file(PRESENTMON + presentmon()).absolute()
    return [
        (["demo", "--seconds", 0.5], False),
        (["doctor", "--seconds", 0.5], False),
        (["run", "-o", "a.frames", PROJECT / "examples" / "10_control_loop.py"], False),
        (["explain", "a.frames"], False),
        (["stats", FIXTURE], False),
        (["check", FIXTURE, "--min-fps", 1], False),
        (["compare", FIXTURE, FIXTURE], False),
        (["export", FIXTURE, "-o", "a.json"], False),
        (["export", FIXTURE, "-o", "a.csv"], True),
        (["report", FIXTURE, "-o", "a.html"], True),
        (["stats", log], True),
    ]


def test_the_wheel_without_extras(source, headless):
    assert python("-m", "build", "--wheel").returncode == 0
    run = installed(next(Path("dist").glob("*.whl")))
    assert list(Path("env").rglob("steadyframe/py.typed"))
    for command, needs_extra in commands():
        result = run(*command)
        assert result.returncode == 2 * needs_extra, result.stderr
        if needs_extra:
            (line,) = result.stderr.splitlines()
            assert '".[analysis]"' in line
    assert '".[pygame]"' in run("demo", "--seconds", 0.1).stderr


def test_a_git_url_with_all_extras(source, headless):
    git = [need_program("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "all"]):
        subprocess.run([*git, *words], check=True)
    run = installed(f"steadyframe[all] @ git+{source.as_uri().replace('://', '://localhost')}")
    for command, _ in commands():
        result = run(*command)
        assert (result.returncode, "extra" in result.stderr) == (0, False), result.stderr


def test_a_frozen_game_runs_and_holds_no_analysis_library(headless):
    need("PyInstaller", "pygame")
    game = (PROJECT / "examples" / "01_plain.py").read_text()
    game = game.replace("loop = Loop(", "pygame.time.set_timer(pygame.QUIT, 500)\nloop = Loop(")
    game = game.replace("screen = ", "pygame.init()\nscreen = ")
    Path("game.py").write_text(game)
    assert (
        python("-m", "PyInstaller", "--paths", PROJECT / "src", "game.py", timeout=800).returncode
        == 0
    )
    result = subprocess.run([Path("dist/game/game").absolute()], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()[-1]) == (0, "fps")
    modules = Path("build/game/PYZ-00.toc").read_text()
    assert "('steadyframe.core.loop'," in modules
    assert not [name for name in (*HEAVY, "steadyframe.analysis") if f"('{name}'," in modules]
