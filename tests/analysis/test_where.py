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


def test_the_level_still_leads_when_the_ends_are_cut_off(clock):
    with record("a.frames"):
        for frames, work in ((600, 0.001), (300, 0.012)):
            for _ in islice(Loop(60, clock=clock), frames):
                clock.advance(work)
    assert cli_json("stats", "a.frames", "--from", 1)["work_mean_ms"] == 12
    assert cli_json("stats", "a.frames", "--to", 10.5)["work_mean_ms"] == 1
