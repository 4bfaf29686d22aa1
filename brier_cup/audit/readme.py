"""The README of an export. It is built from the format's field lists, so none can be left out."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from brier_cup.sealed.format import KINDS, NOTES, VERSION, file_of


def _read(path: str) -> str:
    return files("brier_cup").joinpath(path).read_text(encoding="utf-8")


OPENING = _read("templates/audit/readme.md").replace("{version}", str(VERSION))
_WORDS = tomllib.loads(_read("templates/audit/fields.toml"))
ABOUT: dict[str, str] = _WORDS["about"]
MEANINGS: dict[str, str] = _WORDS["meanings"]
_RULES = _read("RULES.md")


def _meaning(kind: str, field: str) -> str:
    namesake = {name: f"The {name}'s id" for name in KINDS}
    return MEANINGS.get(f"{kind}.{field}") or MEANINGS.get(field) or namesake[field]


def readme(credits: Sequence[str] = ()) -> str:
    # Indented, so that Markdown leaves them as text.
    credited = "".join(f"    {' '.join(each.split())}\n\n" for each in credits)
    credited = credited and f"Its questions, prices and results come from:\n\n{credited}"
    sections = [OPENING.replace("{credits}", credited)]
    for kind, fields in KINDS.items():
        about = f"A note: {ABOUT[kind]}" if kind in NOTES else ABOUT[kind]
        rows = "".join(f"| `{field}` | {_meaning(kind, field)} |\n" for field in fields)
        sections.append(
            f"### {file_of(kind)}\n\n{about}.\n\n| Field | Meaning |\n|---|---|\n{rows}"
        )
    return "\n".join([*sections, _RULES])
