"""A simulated sampler, with and without a processor of its own."""

import random
from collections import Counter

import pytest

from steadyframe.capture.model import Sample
from steadyframe.recording.sampling.coverage import Coverage, Sighting, Sightings

PERIOD, SLICE = 5900, 1500
UPDATE, DRAW, CALL = 1, 2, 3


def frame_of(steps, chance, tardy):
    """`steps` are (stack, microseconds). CALL keeps the GIL."""
    length, due = sum(us for _, us in steps), chance.randrange(PERIOD)
    taken = due + 200
    if tardy and chance.random() < 0.9:
        taken = max(due, SLICE) + chance.randrange(2 * SLICE)
    end = 0
    for stack, us in steps:
        end += us
        if taken < end:
            taken = end - 1 if stack == CALL else taken
            samples = [Sample(PERIOD, 0, "code", stack)]
            is_late = taken - due > 1000
            in_call = is_late and stack == CALL
            seen = Sighting(due, taken, in_call, None if in_call else is_late, samples)
            return Sightings(length, [seen])
    return Sightings(length, [Sighting(due, taken, False, taken - due > 1000, [])])


def shares(steps_of, *, tardy):
    """Percent by stack: as sampled, as evened out, and in truth."""
    chance, coverage = random.Random(0), Coverage()
    plain, evened, true = Counter(), Counter(), Counter()
    for _ in range(60):
        frames = [frame_of(steps_of(index), chance, tardy) for index in range(30)]
        for index, frame in enumerate(frames):
            true.update(dict(steps_of(index)))
            plain.update({sample.stack: sample.us for sample in frame.samples})
        for sample in coverage.samples_of(frames):
            evened[sample.stack] += sample.us
    return [
        {k: 100 * us / each.total() for k, us in each.items()} for each in (plain, evened, true)
    ]


GAMES = {
    "short first": lambda index: [(UPDATE, 1000), (DRAW, 3000)],
    "long first": lambda index: [(UPDATE, 3000), (DRAW, 1000)],
    "a call first": lambda index: [(CALL, 2000), (DRAW, 2000)],
    "a call last": lambda index: [(UPDATE, 2000), (CALL, 2000)],
    "a call now and then": lambda index: [(CALL, 4000 * (index % 4 == 0)), (DRAW, 4000)],
}


@pytest.mark.parametrize("game", GAMES)
def test_a_tardy_sampler_gives_true_shares(game):
    _, evened, true = shares(GAMES[game], tardy=True)
    assert evened == pytest.approx(true, abs=10)


def test_which_its_samples_alone_do_not():
    plain, _, true = shares(GAMES["short first"], tardy=True)
    assert plain[UPDATE] < true[UPDATE] - 15


@pytest.mark.parametrize("game", GAMES)
def test_a_prompt_samplers_weights_stand(game):
    plain, evened, _ = shares(GAMES[game], tardy=False)
    assert evened == plain
