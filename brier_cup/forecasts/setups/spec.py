"""What a setup says, less where its model is reached. This much is sealed with the record."""

import tomllib
from datetime import date
from typing import Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, JsonValue

LONGEST_PROMPT = 20_000
MOST_SAMPLES = 100


class Spec(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)

    model: str = Field(min_length=1, max_length=200)
    knows_until: date | None = None
    briefing: list[str] = []
    anonymous: bool = False
    prompt: str = Field("", max_length=LONGEST_PROMPT)
    answer: Literal["probabilities", "weights"] = "probabilities"
    samples: int = Field(1, ge=1, le=MOST_SAMPLES)
    parameters: dict[str, JsonValue] = {}

    @classmethod
    def stored(cls, content: str) -> Self:
        return cls.model_validate(tomllib.loads(content))

    @property
    def content(self) -> str:
        """As TOML, without comments or defaults. It is a setup file itself."""
        said = self.model_dump(exclude_defaults=True)
        return tomli_w.dumps(said, multiline_strings=True)
