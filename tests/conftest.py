import gc
import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from steadyframe.core import observer
from steadyframe.testing import FakeClock

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.update(SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test whose tools are missing")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # Only what could have been installed counts; other skips are for another system, or data.
    if (
        report.skipped
        and item.config.getoption("--no-skips")
        and "missing:" in str(report.longrepr)
    ):
        report.outcome = "failed"
    return report


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(autouse=True)
def process_left_as_found():
    def state():
        return (
            observer.current,
            list(gc.callbacks),
            gc.isenabled(),
            sys.getswitchinterval(),
            signal.getsignal(signal.SIGTERM),
        )

    before = state()
    yield
    after = state()
    # Hypothesis adds a callback of its own.
    after[1][:] = [c for c in after[1] if c in before[1] or "hypothesis" not in c.__module__]
    assert after == before


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def _display_name():
    """On Linux a private X server, so that no test touches the user's desktop."""
    if sys.platform != "linux":
        yield None
        return
    if not shutil.which("Xvfb"):
        pytest.skip("missing: Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{server.stdout.readline().decode().strip()}"
        server.terminate()


@pytest.fixture
def display(_display_name, monkeypatch, tmp_path):
    for name in ("WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    if _display_name:
        monkeypatch.setenv("DISPLAY", _display_name)
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@pytest.fixture
def headless(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
