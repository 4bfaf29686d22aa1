"""What the other shapes build on, and errors."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Market = Literal["regulation", "advance", "winner"]
Outcome = Literal["home", "draw", "away"]
Sees = Annotated[
    Literal["blind", "briefed", "price", "unrestricted"],
    Field(description="What it could see: no odds, no odds but a briefing, the line, or anything."),
]
Kind = Literal[
    "model",
    "twin",
    "bot",
    "baseline",
    "imported",
    "reference",
    "claim",
    "market",
    "setup",
    "replay",
]
Caution = Literal["likely_leak", "may_have_seen_results", "anonymous"]

Earlier = Annotated[
    Literal["all", "some"] | None,
    Field(
        description="Whether the gap to The Market, and so the verdict, is against earlier prices "
        "than the closing ones, which are easier to beat. Null if none is."
    ),
]


class Shape(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, field_title_generator=lambda name, _: name
    )


class Problem(Shape):
    status: int
    code: str
    """Stable, for programs."""
    message: str
    """For people."""
    parameter: str = Field(default_factory=str)
    """The one at fault, if any."""


class Error(Shape):
    error: Problem


class Page(Shape):
    count: int
    """Of all pages together."""
    next: str | None
    previous: str | None


class Named(Shape):
    entrant: str
    name: str
    kind: Kind
    sees: Sees


class Sourced(Shape):
    supplied_times: bool
    """True in an archive or the demo, whose times the database did not stamp."""


class Marked(Shape):
    replay: bool
    """It was asked after the event, as if each match were still to be played."""
    cautions: list[Caution]
    """Why an archive's entrant may look better than it is. With `likely_leak` or
    `may_have_seen_results`, a verdict of `ahead` is no evidence of skill."""


class Credited(Sourced):
    credit: str
    """Show this wherever you show the data. It is empty if its source asks for none."""


class Scoped(Credited):
    demo: bool
    competition: str | None
    """Null is every competition of the family that is not an archive."""
    family: str | None
    """Such as `soccer`, `basketball` or `general`. Two are never averaged."""
    season: int | None
    since: datetime | None
    """With either of these, every figure is of the matches that lock in that range alone."""
    until: datetime | None
