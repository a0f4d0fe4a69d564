import os
import subprocess
import sys

from support import FIXTURE, posix_only


@posix_only
def test_a_reader_that_stops_early_changes_nothing():
    """As under `| head`."""
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "steadyframe", "check", FIXTURE, "--min-fps", "999"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, "cannot write" in result.stderr) == (1, False)
