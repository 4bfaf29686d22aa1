"""Telling a dated release of a model from another model, by their slugs."""

import re

_MONTH, _DAY = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_DATES = (
    f"20[2-9][0-9]-?{_MONTH}-?{_DAY}",
    f"(?:[2-9][0-9])?{_MONTH}-?{_DAY}",
    f"[2-3][0-9]{_MONTH}",  # Mistral's 2512
    f"{_MONTH}-20[2-9][0-9]",
)
_DATED = re.compile(f"(.+?)-({'|'.join(_DATES)})")


def _parts(slug: str) -> tuple[str, str, str]:
    """Its stem, the digits of its date, and its variant such as `thinking`."""
    name, _, variant = slug.partition(":")
    dated = _DATED.fullmatch(name)
    return (dated[1], dated[2].replace("-", ""), variant) if dated else (name, "", variant)


def same_model(slug: str, other: str) -> bool:
    """Is `other` this slug, or a dated release of it? A slug with a date names one release."""
    (stem, day, variant), (other_stem, other_day, other_variant) = _parts(slug), _parts(other)
    if (stem, variant) != (other_stem, other_variant):
        return False
    # 0813 and 20260813 are one day.
    return not day or bool(other_day and (other_day.endswith(day) or day.endswith(other_day)))
