"""A ruling must be a way in which its match could have ended."""

import pytest
from django.core.management import CommandError

from brier_cup.core.errors import Refused
from brier_cup.fixtures_app.models import Fixture
from brier_cup.fixtures_app.questions import pose
from brier_cup.settlement import results
from brier_cup.settlement.models import Result
from tests.support.cup import LEAGUE, see
from tests.support.factories import ArchiveFactory
from tests.support.helpers import in_hours, run

pytestmark = pytest.mark.django_db


def played(stage="regular-season", status="FULL_TIME", **more):
    return see(in_hours(-3), status, (1, 1), stage=stage, **more)


def first_leg():
    """Ayle, at home in the second, come back 2 down."""
    sides = {"id": "0", "home": "Brill", "away": "Ayle"}
    return see(in_hours(-170), "FULL_TIME", (3, 1), stage="semifinals", leg={"value": 1}, **sides)


def second_leg():
    return played("semifinals", leg={"value": 2})


def archived(stage=""):
    """After the same sides, the other way round, ended 2-0."""
    archive = ArchiveFactory()
    one, two = (archive.teams.create(name=name) for name in "AB")
    for n, (home, away) in enumerate([(two, one), (one, two)]):
        match = archive.fixtures.create(
            external_id=n, home=home, away=away, kickoff=in_hours(n - 9), stage=stage
        )
        pose(match)
    results.correct(Fixture.objects.get(external_id=0), score_90=(2, 0), reason="As played")
    return match


SCENES = {
    "league": played,
    "group": lambda: played("group-stage"),
    "half season": lambda: played("torneo-clausura"),
    "play-off": lambda: played("playoffs"),
    "unnamed play-off": lambda: played(status="FINAL_AET"),
    "final": lambda: played("final"),
    "first leg": first_leg,
    "second leg": lambda: first_leg() and second_leg(),
    "lone second leg": second_leg,
    "archive": archived,
    "division": lambda: archived("E0"),
}


@pytest.mark.parametrize(
    ("scene", "at_90", "final", "advanced", "refusal"),
    [
        ("league", (0, 2), (3, 2), "", "has no extra time"),
        ("league", (1, 1), (2, 1), "", "has no extra time"),
        ("league", (2, 1), (2, 1), "", None),
        ("group", (1, 1), (2, 1), "", "has no extra time"),
        ("half season", (1, 1), (2, 1), "", "has no extra time"),
        ("play-off", (1, 1), (2, 1), "", None),
        ("play-off", (0, 2), (3, 2), "", "only a level tie"),
        ("unnamed play-off", (1, 1), (2, 1), "", None),
        ("final", (0, 2), (3, 2), "home", "only a level tie"),
        ("final", (2, 2), (1, 2), "away", "cannot fall"),
        ("final", (1, 1), (2, 1), "away", "lost in extra time"),
        ("final", (2, 1), None, "away", "lost this match"),
        ("final", (1, 1), (2, 2), "away", None),
        ("final", (1, 1), None, "away", None),
        ("first leg", (1, 1), (2, 1), "", "is a first leg"),
        ("second leg", (1, 1), (2, 1), "away", "away side 2 ahead on aggregate"),
        ("second leg", (2, 0), (2, 1), "away", None),
        ("second leg", (2, 0), (2, 1), "home", "lost in extra time"),
        ("second leg", (2, 0), None, "away", None),
        ("lone second leg", (3, 0), (3, 2), "away", None),
        ("lone second leg", (3, 0), (3, 2), "home", "lost in extra time"),
        ("archive", (1, 1), (2, 1), "", "Only a tie has extra time"),
        ("archive", (1, 1), (2, 1), "home", None),
        ("archive", (2, 0), (3, 0), "home", None),
        ("archive", (0, 2), (3, 2), "home", "only a level tie"),
        ("division", (1, 1), (2, 1), "home", "has no extra time"),
        ("division", (1, 1), None, "home", "no side advances"),
    ],
)
def test_only_a_possible_score_is_recorded(scene, at_90, final, advanced, refusal):
    match = SCENES[scene]()
    ruling = {"score_90": at_90, "final_score": final, "advanced": advanced, "reason": "Misread"}
    if refusal:
        with pytest.raises(Refused, match=refusal):
            results.correct(match, **ruling)
    else:
        results.correct(match, **ruling)
    assert match.question.results.exists() == (not refusal)


def test_a_second_leg_follows_the_ruling_on_the_first():
    results.correct(first_leg(), score_90=(1, 0), reason="Misread")
    second_leg()
    ruling = "correct_result", LEAGUE, "1", "--advanced", "home", "--reason", "Misread", "--score"
    with pytest.raises(CommandError, match="home side 1 ahead"):
        run(*ruling, "2-0", "--final-score", "3-0")
    assert "loser" not in run(*ruling, "1-0", "--final-score", "3-0")
    assert "awards the tie to its loser" in run(*ruling, "0-0")


def test_the_standing_ruling_is_not_recorded_again():
    match = played()
    for reason in ("Replayed", "Replayed ", "Abandoned", "Replayed"):
        results.void(match, reason=reason)
    reasons = Result.objects.order_by("id").values_list("reason", flat=True)
    assert list(reasons) == ["Replayed", "Abandoned", "Replayed"]
