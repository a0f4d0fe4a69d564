"""Loops that ask for events again and again: to wait for the player, or while they work."""

from contextlib import closing
from functools import partial
from pathlib import Path
from textwrap import indent
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from support import need, script, steadyframe
from taping import START, assert_replays, game, play, replay, tape_lines, write_tape

from steadyframe.replay import playback
from steadyframe.replay.deck import STRIDE_FACT
from steadyframe.replay.tape import USER_EVENTS, Turn

BOARD_GAME = """
def move():
    for _ in range(3):
        time.sleep(0.3)
        pygame.event.post(pygame.event.Event(pygame.{kind}, key=1))

threading.Thread(target=move, daemon=True).start()
pygame.display.flip()
moves = 0
while moves < 3:
    for event in {events}:
        if event.type == pygame.{kind} and event.key == 1:
            moves += 1
            show(moves)
            pygame.display.flip()
"""
WORK = """
left = {steps} * (number == 5)
while left:
    left -= 1
    pygame.event.get()
"""


def run():
    need("pygame")
    result = steadyframe("run", "-o", "play.frames", "game.py")
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("events", ["pygame.event.get()", "[pygame.event.poll()]"])
def test_asking_until_the_player_moves_is_in_no_frame(events):
    script(START, BOARD_GAME.format(kind="KEYUP", events=events))
    assert "Not counted as frames" in run().stdout
    assert "Not counted as frames" in play().stdout
    assert "Not counted as frames" in replay().stdout
    assert_replays()


def test_asking_until_the_games_own_event_stays_in_the_frame():
    script(START, BOARD_GAME.format(kind="USEREVENT", events="pygame.event.get()"))
    assert "Not counted as frames" not in run().stdout


def test_work_that_keeps_asking_stays_in_the_frame():
    work = indent(WORK.format(steps=50_000), "    ")
    script(START, f"for number in [5] * 3:{work}    pygame.display.flip()")
    assert "Not counted as frames" not in run().stdout


def pauses():
    turns = [line for line in tape_lines() if isinstance(line, list)]
    return sum(beat[0] == "sleep" for turn in turns for beat in turn[0])


def test_a_tape_seldom_pauses_work_that_keeps_asking():
    game(WORK.format(steps=6000) + "show(number, events)")
    play()
    assert 0 < pauses() < 150
    assert_replays()


def test_a_tape_that_paused_at_every_chance_still_replays():
    old = "sys.modules['steadyframe.replay.deck'].STRIDE_SHARE = 10**9 if is_played else 4"
    game(WORK.format(steps=600) + "show(number, events)", before=old)
    play()
    lines = tape_lines()
    write_tape(
        [line for line in lines if isinstance(line, list) or line.get("name") != STRIDE_FACT]
    )
    assert pauses() > 70
    assert_replays()


def test_a_long_wait_for_the_clock_that_keeps_asking_replays():
    game(
        """
        until, looks = pygame.time.get_ticks() + 200 * (number == 2), 0
        while pygame.time.get_ticks() < until:
            events += pygame.event.get()
            looks += 1
        show(looks, events)
        """
    )
    play()
    assert_replays()


@pytest.mark.parametrize(("kind", "is_work"), [(768, False), (USER_EVENTS, True)])
def test_bench_counts_asking_as_work_unless_the_player_ends_it(kind, is_work, monkeypatch):
    now = [0]
    monkeypatch.setattr(playback, "real_ns", lambda: now[0])
    turns = [Turn() for _ in range(30)] + [Turn(events=[[kind, {}, False]]), Turn()]
    tape = SimpleNamespace(header=None, facts={STRIDE_FACT: ""}, turns=partial(iter, turns))
    with closing(playback.Playback(tape, playback.Manner(), Path("outcome"), MagicMock())) as deck:
        while not deck.arrived:
            now[0] += 1000
            deck.looks_afresh(has_events=False)
        deck.present(None)
    deck._outcome.close()
    work = sum(playback.Outcome.load(Path("outcome")).work_ns)
    assert work == now[0] if is_work else work < now[0] / 10
