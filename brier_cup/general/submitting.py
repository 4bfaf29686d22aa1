"""A setup's answers to one of ForecastBench's question sets, in the form that it takes them."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any

from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.core.staging import staged
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition, Lock
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.forecasts.setups.files import SetupFile
from brier_cup.maths.markets import FIRST


class Submission:
    """Made before any model is asked, so that a mistake in it costs nothing."""

    def __init__(
        self,
        archive: Competition,
        setup: SetupFile,
        path: Path,
        *,
        organization: str,
        model_organization: str = "",
        question_set: str = "",
    ) -> None:
        in_sets = archive.questions.filter(origin__question_set__gt="")
        in_sets = in_sets.annotate(lock=Lock.time_in_force())
        locks = dict(in_sets.values_list("origin__question_set", "lock").distinct())
        if not locks:
            raise Refused(f"{archive.slug} has no ForecastBench set. See import_questions.")
        name = question_set or max(locks, key=lambda each: (locks[each], each))
        if name not in locks:
            raise Refused(f"{archive.slug} has no set {name!r}. It has {', '.join(sorted(locks))}.")
        if not organization.strip():
            raise Refused("A forecast set says who submits it. Give --organization NAME.")
        _check(path)
        # By its lock: a question that two sets of one day share is stored once, under the first.
        self.questions = set(in_sets.filter(lock=locks[name]).values_list("pk", flat=True))
        self.archive, self.setup, self.path = archive, setup, path
        maker = setup.spec.model.rpartition("/")[0]
        self.heading = {
            "organization": organization,
            "model": setup.spec.model,
            "model_organization": model_organization or maker or organization,
            "question_set": name,
            "forecast_due_date": f"{locks[name] - timedelta.resolution:%Y-%m-%d}",
        }

    def _answers(self) -> list[dict[str, Any]]:
        own = Forecast.everything.filter(
            entrant__archive=self.archive,
            entrant__kind=Entrant.Kind.REPLAY,
            entrant__slug=self.setup.name,
        )
        origin = (
            f"question__origin__{each}" for each in ("source_id", "source", "resolution_date")
        )
        rows = own.order_by("question").values_list(
            "question", *origin, "probabilities", "rationale"
        )
        return [
            {
                "id": id,
                "source": source,
                "forecast": float(chances[FIRST]),
                "resolution_date": day and day.isoformat(),
                "reasoning": rationale,
            }
            for question, id, source, day, chances, rationale in rows
            if question in self.questions
        ]

    def write(self, report: Report) -> None:
        """With the answers of earlier runs too."""
        if not (answers := self._answers()):
            name = self.heading["question_set"]
            report.fail(f"{self.setup.name} has answered nothing in {name}, so no file is written.")
            return
        try:
            with staged(self.path.parent, ".forecast-set-") as staging:
                text = json.dumps(self.heading | {"forecasts": answers}, indent=1)
                (staging / "set").write_text(text + "\n")
                (staging / "set").replace(self.path)
        except OSError as error:
            raise Refused(f"Cannot write {self.path}: {error.strerror}.") from None
        asked = counted(len(self.questions), "question")
        report.progress(f"Wrote {self.path}, with answers to {len(answers):,} of {asked}.")


def _check(path: Path) -> None:
    if not path.parent.is_dir():
        raise Refused(f"Cannot write {path}: there is no folder {path.parent}.")
    try:
        if path.exists():
            json.loads(path.read_bytes())["forecasts"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise Refused(f"{path} exists, and is no forecast set. Choose another name.") from None
