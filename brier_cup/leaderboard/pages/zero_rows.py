"""The operator's questions as plain rows, for their pages and downloads."""

from functools import cached_property
from statistics import fmean

from brier_cup.core.db import database_now
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast, ModelCall
from brier_cup.forecasts.runner import closed_errands
from brier_cup.leaderboard.rows import Row, brief_standings, floats
from brier_cup.maths import field
from brier_cup.maths.pool import Announcement, Pool, pool, widest_gap
from brier_cup.maths.record import QuestionRecord
from brier_cup.maths.scoring import brier, shrunken_skill, skill
from brier_cup.settlement.models import Result
from brier_cup.zero import questions
from brier_cup.zero.models import Brief


class Board:
    """One reading of the whole record, since each pool rests on the results before it."""

    def __init__(self) -> None:
        self.record, self._now = questions.record(), database_now()
        self._pools: dict[int, Pool | None] = {}

    def _of_kind(self, kind: str) -> set[str]:
        return {slug for slug, each in self.record.members.items() if each.kind == kind}

    @cached_property
    def _announcements(self) -> list[Announcement]:
        known = self.record.questions
        results = Result.objects.filter(question__in=self.record.question_rows()).order_by("id")
        rows = results.values_list("question", "outcome", "recorded_at")
        return [Announcement(known[pk], outcome, at) for pk, outcome, at in rows if pk in known]

    def _pool(self, question: QuestionRecord) -> Pool | None:
        if question.id not in self._pools:
            models = self._of_kind(field.MODEL)
            self._pools[question.id] = pool(question, models, self._announcements)
        return self._pools[question.id]

    def standings(self) -> list[Row]:
        """Without a claimant whose every question is void."""
        ruled = {each.question.id for each in self._announcements}
        playing = {
            entry.entrant
            for question in self.record.questions.values()
            if question.ruling or question.id not in ruled
            for entry in question.entries
        }
        gone = self._of_kind(field.CLAIM) - playing
        everyone = brief_standings(self.record, by_lab=False)
        return [row for row in everyone if row["entrant"] not in gone]

    def with_pool(self, standings: list[Row]) -> list[Row]:
        """The pool stands where its skill puts it. It is no entrant, so it takes no rank."""
        scores = [
            (brier(pooled.probabilities, question.ruling.outcome), len(pooled.probabilities))
            for question in self.record.questions.values()
            if question.ruling and (pooled := self._pool(question))
        ]
        if not scores:
            return standings
        own = shrunken_skill([skill(*each) for each in scores])
        mean = fmean(score for score, _ in scores)
        row = {"name": "The pool", "kind": "pool", "n": len(scores), "brier": mean, "skill": own}
        # Rounded, so that the pool of one model stands below that model.
        above = sum(bool(each["n"]) and round(each["skill"] - own, 9) >= 0 for each in standings)
        return [*standings[:above], row, *standings[above:]]

    def question(self, brief: Brief) -> Row:
        """The brief must have been read before the record."""
        question, named = self.record.questions[brief.question_id], brief.named
        pooled = self._pool(question)
        claimants = self._of_kind(field.CLAIM)
        claim = next((each for each in question.entries if each.entrant in claimants), None)
        gap = widest_gap(pooled.probabilities, claim.probabilities) if pooled and claim else None
        happened = question.ruling.outcome if question.ruling else None

        state = "open" if self._now < question.locks_at else "closed"
        if any(each.question is question for each in self._announcements):
            state = "resolved" if happened else "void"
        outcomes = {
            place: {
                "outcome": label,
                "pool": pooled.probabilities[place] if pooled else None,
                "claim": float(claim.probabilities[place]) if claim else None,
                "happened": place == happened if happened else None,
            }
            for place, label in named.items()
        }
        return {
            "id": question.id,
            "question": question.title,
            "criteria": brief.criteria,
            "closes_at": question.locks_at,
            "closed_early": question.locks_at < question.kickoff,
            "state": state,
            "result": named[happened] if happened else None,
            "outcomes": list(outcomes.values()),
            "favourite": pooled and max(outcomes.values(), key=lambda each: each["pool"] or 0),
            "shares": pooled.shares if pooled else {},
            "claimant": self.record.members[claim.entrant].name if claim else None,
            "widest": outcomes[gap.outcome] if gap else None,
            "gap_points": round(100 * gap.size, 7) if gap else None,
            "flagged": gap.flagged if gap else False,
            "pool_brier": brier(pooled.probabilities, happened) if pooled and happened else None,
            "claim_brier": brier(claim.probabilities, happened) if claim and happened else None,
            "supplied_times": self.record.supplied_times,
        }

    def forecasts(self, brief: Brief, row: Row) -> list[Row]:
        """Those that count, and the late ones. The pool's heaviest come first."""
        question = self.record.questions[brief.question_id]
        standing = {each.id for each in question.standing_entries().values()}
        late = {each.id for each in question.entries if not question.in_time(each)}
        stored = Forecast.objects.filter(pk__in=standing | late).order_by("id")
        rows = []
        for each in stored.select_related("entrant", "restatement"):
            counted, restated = each.pk in standing, getattr(each, "restatement", None)
            share = row["shares"].get(each.entrant.slug) if counted else None
            ruling = question.ruling if counted else None
            chances = floats(each.chances)
            rows.append(
                {
                    "entrant": each.entrant.slug,
                    "name": each.entrant.name,
                    "kind": each.entrant.kind,
                    "sees": each.entrant.sees,
                    "made_at": each.made_at,
                    "counted": counted,
                    "chances": [(brief.named[place], p) for place, p in chances.items()],
                    "brier": brier(chances, ruling.outcome) if ruling else None,
                    "weight": share and share.weight,
                    "track_n": share and share.n,
                    "track_error": share and share.error,
                    "restatement": restated and restated.text,
                    "assumptions": restated.assumptions if restated else [],
                    "rationale": each.rationale,
                    "rescaled_from": each.rescaled_from,
                    "call": each.call_id,
                    "supplied_times": self.record.supplied_times,
                }
            )
        return sorted(rows, key=lambda each: (not each["counted"], -(each["weight"] or 0)))


def missing(brief: Brief, answered: set[str], *, is_open: bool) -> list[Row]:
    """Models that failed, and those still to be asked."""
    calls = ModelCall.objects.filter(question=brief.question_id)
    given_up = closed_errands(calls)
    attempts = calls.order_by("id").values_list(
        "pk", "errand", "entrant__slug", "entrant__name", "error"
    )
    active = {each.slug: each.name for each in roster.active()} if is_open else {}
    found: dict[str, Row] = {slug: {"name": name, "due": True} for slug, name in active.items()}
    for pk, errand, slug, name, error in attempts:
        due = slug in active and errand not in given_up
        found[slug] = {"name": name, "due": due, "error": error, "call": pk}
    return [row for slug, row in found.items() if slug not in answered]
