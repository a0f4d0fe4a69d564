import pytest
from support import need

from steadyframe import Loop
from steadyframe.hosts.pygame import Clock, Overlay, overlay


@pytest.fixture
def pygame():
    need("pygame")
    return __import__("pygame")


def test_it_has_every_method_of_pygames_clock(pygame):
    assert {name for name in dir(pygame.time.Clock()) if name[0] != "_"} <= set(dir(Clock))


@pytest.mark.parametrize("method", ["tick", "tick_busy_loop"])
def test_whole_milliseconds_add_up_to_the_true_time(clock, method):
    tick = getattr(Clock(clock=clock), method)
    returned = [tick(60) for _ in range(600)]
    assert {(type(ms), ms) for ms in returned} == {(int, 16), (int, 17)}
    assert (sum(returned), clock.elapsed) == (10_000, pytest.approx(10, abs=1e-8))


def test_a_capped_tick_is_never_0_even_when_it_makes_up_for_a_hitch(clock):
    game_clock, returned = Clock(clock=clock), []
    for index in range(60):
        clock.advance(0.034 * (index == 10))
        returned.append(game_clock.tick(60))
    assert (min(returned), sum(returned)) == (1, 1000)


def test_the_rate_may_differ_from_call_to_call(clock):
    game_clock = Clock(clock=clock)
    assert [game_clock.tick(fps) for fps in (50, 100, 0, 25, -1, 50)] == [20, 10, 0, 40, 0, 20]


def test_the_getters(clock):
    game_clock = Clock(clock=clock)
    assert (game_clock.get_time(), game_clock.get_rawtime(), game_clock.get_fps()) == (0, 0, 0)
    for _ in range(5):
        clock.advance(0.007)
        game_clock.tick(50)
    assert (game_clock.get_time(), game_clock.get_rawtime(), game_clock.get_fps()) == (20, 7, 50)


def test_a_new_clock_every_frame_still_limits(clock):
    assert [Clock(clock=clock).tick(50) for _ in range(3)] == [20] * 3


def test_the_overlay_draws_text_the_budget_and_hitches(pygame, clock):
    loop, screen = Loop(60, clock=clock), pygame.Surface((300, 100))
    drawn = Overlay(loop, position=(0, 0))
    for index in range(60):
        loop.tick()
        area = drawn.draw(screen)
        clock.advance(0.08 if index == 40 else 0.001)

    def colours(xs, ys):
        return {tuple(screen.get_at((x, y)))[:3] for x in xs for y in ys}

    graph = range(overlay.TEXT_HEIGHT, area.bottom)
    assert overlay.TEXT in colours(range(area.width), range(overlay.TEXT_HEIGHT))
    assert colours([area.right - 1], graph) == {
        overlay.BACKGROUND,
        overlay.BUDGET,
        overlay.ORDINARY,
    }
    assert colours([area.right - 19], graph) == {overlay.BUDGET, overlay.HITCH}


def test_the_overlay_refuses_pygames_own_clock(pygame):
    with pytest.raises(TypeError, match="steadyframe Loop"):
        Overlay(pygame.time.Clock())
