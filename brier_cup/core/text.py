"""Keeping outside text as text."""

import re

from brier_cup.sealed.text import counted as counted
from brier_cup.sealed.text import storable as storable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", storable(text))
