from contextlib import nullcontext
from itertools import islice

from support import cli, cli_json

from steadyframe import Loop, record, zone


def test_frames_chosen_for_what_made_them_slow_are_still_hitches(clock):
    with record("a.frames"):
        for frame in islice(Loop(60, clock=clock), 401):
            saves = frame.index % 10 == 5
            with zone("save") if saves else nullcontext():
                clock.advance(0.08 if saves else 0.002)
    chosen = "a.frames", "--where", "save"
    assert cli("check", *chosen, "--max-hitches", 0).exit_code == 1
    assert len(cli_json("explain", *chosen)["slow_frames"]) == 40
    hitches = cli_json("compare", "a.frames", *chosen)["hitches"]
    assert (hitches["after"], round(hitches["after_ms"] / 40)) == (40, 63)
    assert cli("report", *chosen, "-o", "a.html").exit_code == 0
