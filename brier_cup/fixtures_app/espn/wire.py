"""The parts of a scoreboard that Brier Cup reads, as ESPN sends them."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasPath,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault

from brier_cup.core.text import storable
from brier_cup.maths.markets import DRAW, MOST_POINTS, outcome_of

Text = Annotated[str, AfterValidator(lambda text: storable(text).strip()[:200])]
Id = Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]
Goals = Annotated[int, Field(ge=0, le=MOST_POINTS)]


def _or_default(value: Any, handler: Callable[[Any], Any]) -> Any:
    """For a field that most sports do not read, so that it cannot spoil their matches."""
    try:
        return handler(value)
    except ValidationError:
        raise PydanticUseDefault from None


_LENIENT = WrapValidator(_or_default)


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class Season(Wire):
    year: int | None = Field(None, ge=1800, le=3000)
    type: Any = None  # a number in an event, and an object in a league
    slug: Text = ""
    display_name: Text = ""


class League(Wire):
    name: Text = ""
    season: Season = Field(default_factory=Season)


class Team(Wire):
    id: Id
    display_name: Text = Field(min_length=1)
    is_active: bool = True


class Competitor(Wire):
    home_away: Literal["home", "away"]
    team: Team
    score: Goals | None = None
    shootout_score: Goals | None = None
    aggregate_score: Goals | None = None
    winner: bool = False


class StatusType(Wire):
    name: Text
    state: Text = ""
    completed: bool = False
    short_detail: Text = ""


class Status(Wire):
    type: StatusType
    period: int = 0
    clock: float = Field(0, ge=0, le=100_000)
    display_clock: Text = ""


class Clock(Wire):
    value: float = Field(ge=0, le=100_000)
    display_value: Text = ""


class Reference(Wire):
    id: str
    winner: bool = False


class Detail(Wire):
    clock: Clock
    team: Reference
    scoring_play: bool = False
    shootout: bool = False
    red_card: bool = False
    yellow_card: bool = False


class Leg(Wire):
    value: int = Field(ge=0, le=9)


class Series(Wire):
    completed: bool = False
    competitors: list[Reference] = []


class Venue(Wire):
    full_name: Text = ""


class Match(Wire):
    status: Status
    competitors: list[Competitor]
    time_valid: bool = True
    neutral_site: Annotated[bool, _LENIENT] = False
    kind: Annotated[Text, _LENIENT] = Field("", validation_alias=AliasPath("type", "abbreviation"))
    headline: Annotated[Text, _LENIENT] = Field(
        "", validation_alias=AliasPath("notes", 0, "headline")
    )
    alt_game_note: Text = ""
    venue: Venue = Field(default_factory=Venue)
    leg: Leg | None = None
    series: Series | None = None
    # Read one by one later: a broken goal or price should not cost the whole match.
    details: Any = None
    odds: Any = None

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if sorted(each.home_away for each in self.competitors) != ["away", "home"]:
            raise ValueError("it needs one home and one away side")
        return self

    @property
    def home(self) -> Competitor:
        return next(each for each in self.competitors if each.home_away == "home")

    @property
    def away(self) -> Competitor:
        return next(each for each in self.competitors if each.home_away == "away")

    @property
    def leader(self) -> str:
        leader = outcome_of(self.home.score or 0, self.away.score or 0)
        if leader == DRAW:
            return outcome_of(self.home.shootout_score or 0, self.away.shootout_score or 0)
        return leader

    @property
    def delayed(self) -> bool:
        """At its start, or in the middle of play."""
        kind = self.status.type
        return kind.name in ("STATUS_DELAYED", "STATUS_RAIN_DELAY") and kind.state == "in"


class Event(Wire):
    id: Id
    date: AwareDatetime = Field(
        gt=datetime(1850, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC)
    )
    season: Season = Field(default_factory=Season)
    competitions: list[Match] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _lend_status(cls, data: Any) -> Any:
        """The status is given twice, and a match that lacks its own takes the event's."""
        match data:
            case {"status": status, "competitions": [dict(first), *_]} if "status" not in first:
                return data | {"competitions": [first | {"status": status}]}
        return data

    @property
    def match(self) -> Match:
        return self.competitions[0]
