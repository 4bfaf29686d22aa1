"""Which model follows which, as far as OpenRouter's slugs and listing dates tell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Self

from brier_cup.forecasts.releases import same_model

_SIZE = re.compile(r"([ae]|\d+x)?[\d.]+[bkmt]")
_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3})?")
_TRIALS = {"preview", "exp", "beta"}


@dataclass(frozen=True)
class Release:
    slug: str
    line: tuple[str, frozenset[str]]
    """The lab, and the words that are no version or date: {"gemini", "pro"}."""
    version: str
    stamp: str
    """The digits of a dated release."""
    trial: bool
    listed_on: date | None

    @classmethod
    def of(cls, slug: str, listed_on: date | None = None) -> Self:
        lab, _, name = slug.lower().partition("/")
        name, _, variant = name.partition(":")
        stems = (name[: dash.start()] for dash in re.finditer("-", name))
        stem = next((each for each in stems if same_model(each, name)), name)
        words, numbers = set(), []
        for word in (*stem.split("-"), variant):
            if _SIZE.fullmatch(word):
                words.add(word)
            else:
                numbers += _NUMBER.findall(word)
                words.add(_NUMBER.sub("", re.sub(r"^v(?=\d)", "", word)))
        return cls(
            slug=slug,
            line=(lab, frozenset(words - _TRIALS - {""})),
            version=".".join(".".join(numbers).split(".")[:2]) or "0",  # Mistral writes 3-5
            stamp=name.removeprefix(stem).replace("-", ""),
            trial=bool(words & _TRIALS),
            listed_on=listed_on,
        )

    def same_version(self, other: "Release") -> bool:
        return Decimal(self.version) == Decimal(other.version)

    def follows(self, other: "Release") -> bool:
        if self.line != other.line or self.slug == other.slug:
            return False
        # Grok 4.20 came before 4.3, so only a later date makes 5.10 follow 5.9.
        higher = Decimal(self.version) > Decimal(other.version)
        if self.listed_on and other.listed_on and self.listed_on != other.listed_on:
            if self.listed_on < other.listed_on:
                return False
            if not self.same_version(other):
                return higher or self._counted > other._counted
            return other.trial or not self.trial
        if not self.same_version(other):
            return higher
        if self.trial != other.trial:
            return other.trial
        return self.stamp > other.stamp

    @property
    def _counted(self) -> list[int]:
        return [int(part) for part in self.version.split(".")]


def successor(old: Release, listed: Iterable[Release]) -> Release | None:
    """A later release of the same version, or else the newest of its line."""
    later = [each for each in listed if each.follows(old)]
    later = [each for each in later if each.same_version(old)] or later
    last = [each for each in later if not any(other.follows(each) for other in later)]
    return max(last or later, key=lambda r: (r.listed_on or date.min, r.slug), default=None)
