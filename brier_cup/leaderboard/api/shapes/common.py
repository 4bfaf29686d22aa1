"""What the other shapes build on, and errors."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Market = Literal["regulation", "advance"]
Outcome = Literal["home", "draw", "away"]
Sees = Annotated[
    Literal["blind", "price", "unrestricted"],
    Field(description="What it could see: no odds, the line, or whatever it liked."),
]
Kind = Literal["model", "twin", "bot", "baseline", "imported", "reference", "claim", "market"]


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


class Sourced(Shape):
    supplied_times: bool
    """True in an archive or the demo, whose times the database did not stamp."""


class Scoped(Sourced):
    demo: bool
    competition: str | None
    """Null is every competition that is not an archive."""
    season: int | None
