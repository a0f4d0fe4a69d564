"""Sets up `.venv` in this folder, then runs the tests or a steadyframe command in it.

python dev.py demo
python dev.py test [pytest arguments]
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
VENV = PROJECT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    version = hashlib.sha256((PROJECT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    done = VENV / f"installed-{extra}-{version}"
    if done.exists():
        return
    print(f"Installing steadyframe[{extra}] into {VENV}", file=sys.stderr)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f"{PROJECT}[{extra}]"], stdout=sys.stderr):
        sys.exit("The installation failed.")
    done.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("steadyframe needs Python 3.11 or later.")
    if not arguments:
        sys.exit(__doc__)
    testing = arguments[0] == "test"
    install("test" if testing else "pygame" if arguments[0] == "demo" else "all")
    command = ["pytest", *arguments[1:]] if testing else ["steadyframe", *arguments]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command to handle.
    return subprocess.call([str(PYTHON), "-m", *command], cwd=PROJECT if testing else None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
