"""A setup's prompt: the built-in one, or its own text with the placeholders filled."""

import re

from brier_cup.forecasts import prompts
from brier_cup.forecasts.setups.spec import Spec
from brier_cup.forecasts.setups.subjects import Subject

PARTS = ("facts", "briefing", "task", "format")
FACTS = ("home", "away", "competition", "stage", "kickoff", "venue")
ANONYMOUS_FACTS = ("home", "away")

# No quote or colon, so that the JSON in an example is left as it is.
_PLACEHOLDER = re.compile(r"\{ *([A-Za-z_][\w.!\[\] -]*)\}")


def check(spec: Spec) -> None:
    """Raises `ValueError` with what is wrong with its prompt."""
    known = (*PARTS, *(ANONYMOUS_FACTS if spec.anonymous else FACTS))
    used = [name.strip() for name in _PLACEHOLDER.findall(spec.prompt)]
    for name in used:
        if name not in known:
            whose = "an anonymous setup's placeholders" if name in FACTS else "the placeholders"
            listed = ", ".join(f"{{{each}}}" for each in known)
            raise ValueError(f"{{{name}}} is not one of {whose}: {listed}")
    if used and not (spec.briefing or {"facts", "home", "away"} & set(used)):
        raise ValueError("it never says who is playing. Add {facts}, or {home} and {away}")


def is_for_matches(spec: Spec) -> bool:
    """Only {facts} can put any other question."""
    used = {name.strip() for name in _PLACEHOLDER.findall(spec.prompt)}
    return bool(used) and ("facts" not in used or not used.isdisjoint(FACTS))


def write(spec: Spec, subject: Subject, briefing: str) -> str:
    facts = subject.anonymous_facts if spec.anonymous else subject.facts
    shape = prompts.weights_format if spec.answer == "weights" else prompts.probabilities_format
    parts = {
        "facts": prompts.lines(facts),
        "briefing": briefing,
        "task": subject.task,
        "format": shape(subject.answer_keys),
    }
    used = {name.strip() for name in _PLACEHOLDER.findall(spec.prompt)}
    if not used:  # it stands in for the opening
        opening = spec.prompt.strip() or f"{subject.opening} {prompts.SCORING}"
        told = "\n".join(filter(None, (parts["facts"], briefing)))
        return prompts.assemble(opening, told, parts["task"], parts["format"])
    labels = {name: name.capitalize() for name in FACTS}
    if subject.fixture:
        labels["kickoff"] = subject.fixture.competition.sport.words.kickoff.capitalize()
    values = {name: " ".join(facts.get(key, "").split()) for name, key in labels.items()} | parts
    # In one pass, so that a team called {format} stays a name.
    text = _PLACEHOLDER.sub(lambda found: values[found[1].strip()], spec.prompt)
    # The entrant is labelled as briefed, so it must be.
    return f"{text}\n\n{briefing}" if briefing and "briefing" not in used else text
