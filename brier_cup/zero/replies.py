"""The prompt, and what counts as an answer to it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from brier_cup.forecasts.answers import Stated, last_valid, prose, stated_in
from brier_cup.maths.markets import posed_by
from brier_cup.zero.models import Brief

MOST_ASSUMPTIONS, LONGEST_ASSUMPTION = 20, 1000


def write_prompt(brief: Brief, today: datetime) -> str:
    """It is made from the brief alone, which does not hold the claim."""
    about = {"question": brief.question.title, "outcomes": brief.labels, "criteria": brief.criteria}
    blanks = (f"{json.dumps(label, ensure_ascii=False)}: <probability>" for label in brief.labels)
    return (
        f"Today is {today:%Y-%m-%d}. Forecast the question below, which is quoted as JSON with its "
        "outcomes and the criteria by which it will be resolved. You are scored by the Brier "
        "score, so state what you really believe.\n\n"
        f"{json.dumps(about, ensure_ascii=False)}\n\n"
        "First restate the question in your own words. Then list what you are assuming where it "
        "is silent or unclear: at least one thing. Only then give your probabilities.\n\n"
        "Answer with one JSON object and nothing else. The probabilities are numbers from 0 to 1 "
        "that sum to 1.\n"
        '{"restatement": "<the question in your own words>", "assumptions": ["<an assumption>"], '
        f'"probabilities": {{{", ".join(blanks)}}}, "rationale": "<one or two sentences>"}}'
    )


@dataclass(frozen=True)
class Considered:
    restatement: str
    assumptions: list[str]
    stated: Stated


def _considered(answer: dict[str, Any], named: Mapping[str, str]) -> Considered:
    if not (restatement := prose(answer.get("restatement"))):
        raise ValueError("the reply does not restate the question")
    listed = answer.get("assumptions")
    listed = listed if isinstance(listed, list) else [listed]
    assumptions = [text for each in listed if (text := prose(each, LONGEST_ASSUMPTION))]
    if not assumptions:
        raise ValueError("the reply lists no assumptions")
    stated = stated_in(answer, posed_by(list(named)).name, named)
    return Considered(restatement, assumptions[:MOST_ASSUMPTIONS], stated)


def read_reply(content: str, named: Mapping[str, str]) -> Considered:
    """The last object that is a whole answer. `named` is each outcome's label, by its place."""
    return last_valid(content, lambda answer: _considered(answer, named))
