"""The demo's briefed model owes its skill to what the real briefing tells it."""

from statistics import mean

from brier_cup.demo import history, openrouter, tournament
from brier_cup.demo.world import World
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast


def test_form_brings_the_briefed_model_closer_to_the_truth(db):
    world, blind = World(), openrouter.ERRATIC
    for each in (blind, openrouter.REPLACED):
        roster.add(each.slug, lab=each.lab)
    history._seat_briefed(world.opened_at)
    history._replay_cup(world, tournament.edition(world.opened_at, 0)[:48])

    def errors(slug):
        found = {}
        for each in Forecast.objects.filter(entrant__slug=slug):
            match = each.question.fixture
            truth = tournament.true_chances(match.home.name, match.away.name)
            found[match] = sum((float(p) - truth[name]) ** 2 for name, p in each.chances.items())
        return found

    briefed, unbriefed = errors(history.BRIEFED), errors(blind.slug)
    both = sorted(briefed.keys() & unbriefed.keys(), key=lambda match: match.kickoff)
    opening, later = both[:10], both[16:]
    assert [briefed[match] for match in opening] == [unbriefed[match] for match in opening]
    assert mean(map(briefed.get, later)) < mean(map(unbriefed.get, later))
