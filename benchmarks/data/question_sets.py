"""Invented sets in ForecastBench's files, with the size and shape of its own."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.data.prose import Prose

SLUG, MODEL, SEED = "forecastbench", "invented-model", 17
SETS, OF_EACH_KIND = 20, 250
HORIZONS = 7, 30, 90, 180, 365, 1095, 1825, 3650
LAST_DUE, WRITTEN = date(2025, 10, 26), date(2025, 12, 21)

Entry = dict[str, Any]


class Sets:
    """Each set draws on one pool, so markets and series recur."""

    def __init__(self, folder: Path, of_each_kind: int = OF_EACH_KIND) -> None:
        self.folder, self.size, self.dice = folder, of_each_kind, Random(SEED)
        self.prose = Prose(self.dice)

    def arguments(self, sets: int, *, forecasts: bool = False) -> Iterator[str]:
        """Write the files, and give what `import_questions` needs to read them."""
        for number in reversed(range(sets)):
            due = LAST_DUE - timedelta(weeks=2 * number)
            markets, series = (self.dice.sample(range(4 * self.size), self.size) for _ in range(2))
            questions = [self._market(each, due) for each in markets]
            questions += [self._series(each, due) for each in series]
            asked = [(each, day) for each in questions for day in _dates(each)]
            rows = [self._resolution(q, day) for q, day in asked if (day or "") <= str(WRITTEN)]
            yield "--forecastbench"
            yield self._write(due, questions=questions)
            yield self._write(due, resolutions=rows)
            if forecasts:
                yield "--forecasts"
                yield self._write(due, forecasts=[self._forecast(*each) for each in asked])

    def _write(self, due: date, **listed: list[Entry]) -> str:
        heading = {"forecast_due_date": str(due), "question_set": f"{due}-llm.json"}
        entrant = {"organization": "Invented", "model": MODEL} if "forecasts" in listed else {}
        path = self.folder / f"{due}-{next(iter(listed))}.json"
        path.write_text(json.dumps(heading | entrant | listed, indent=4))
        return str(path)

    def _question(self, source: str, number: int, due: date) -> Entry:
        return {
            "id": f"{number:064x}",
            "source": source,
            "question": f"{self.prose.about(90)[:-1]}?",
            "resolution_criteria": self.prose.about(140),
            "background": self.prose.about(1400),
            "url": f"https://example.org/{source}/{number}",
            "freeze_datetime": f"{due - timedelta(10)}T00:00:00+00:00",
            "freeze_datetime_value": str(round(self.dice.uniform(0.01, 0.99), 4)),
            "freeze_datetime_value_explanation": self.prose.about(80),
        }

    def _market(self, number: int, due: date) -> Entry:
        closes = due + timedelta(self.dice.randint(2, 400))
        return self._question("polymarket", number, due) | {
            "market_info_close_datetime": f"{closes}T05:00:00+00:00",
            "market_info_resolution_criteria": self.prose.about(300),
            "resolution_dates": "N/A",
        }

    def _series(self, number: int, due: date) -> Entry:
        found = self._question("fred", number, due)
        return found | {
            "question": f"From {{forecast_due_date}} to {{resolution_date}}: {found['question']}",
            "resolution_dates": [str(due + timedelta(days)) for days in HORIZONS],
        }

    def _resolution(self, question: Entry, day: str | None) -> Entry:
        price = float(question["freeze_datetime_value"])
        closed = question.get("market_info_close_datetime", "") < str(WRITTEN)
        resolved = closed or self.dice.random() < 0.1
        return _about(question, day or str(WRITTEN)) | {
            "resolved": resolved,
            "resolved_to": float(self.dice.random() < price) if resolved else price,
        }

    def _forecast(self, question: Entry, day: str | None) -> Entry:
        guess = (3 * float(question["freeze_datetime_value"]) + self.dice.random()) / 4
        return _about(question, day) | {"forecast": guess, "reasoning": self.prose.about(200)}


def _dates(question: Entry) -> list[Any]:
    return [None] if question["resolution_dates"] == "N/A" else list(question["resolution_dates"])


def _about(question: Entry, day: str | None) -> Entry:
    return {"id": question["id"], "source": question["source"], "resolution_date": day}
