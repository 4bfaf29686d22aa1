"""From an export's contents to the plain values that the maths folds."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from brier_cup.maths import field
from brier_cup.maths.markets import MARKET_TYPES, posed_by
from brier_cup.maths.portfolio import Holding, Portfolio
from brier_cup.maths.record import MARKET, QuestionRecord, Ruling
from brier_cup.maths.standings import THE_MARKET, Member
from brier_cup.sealed.contents import Contents, decimal, made_at
from brier_cup.sealed.failure import Failed, blaming
from brier_cup.sealed.locks import check_locks, check_results
from brier_cup.sealed.proofs import in_conflict
from brier_cup.sealed.results import check_closes, check_outcomes


@dataclass(frozen=True)
class Rebuilt:
    questions: dict[int, QuestionRecord]
    final: set[int]
    """The questions that are locked for good."""
    conflicts: set[int]
    members: dict[str, Member]
    portfolios: dict[int, Portfolio]
    """By agent."""


def rebuild(contents: Contents, *, archived: bool) -> Rebuilt:
    for id, place in contents.mentions.items():
        if id not in contents.facts["question"]:
            raise Failed(place, f"the record has no question {id}")
    moves, final = check_locks(contents)
    questions = {}
    for fact in contents.in_order("question"):
        if fact.id not in moves:
            raise Failed(fact.place, f"question {fact.id} has no lock")
        with blaming(fact.place):
            questions[fact.id] = QuestionRecord(
                fact.id,
                fact.body["title"],
                archived=archived,
                moves=moves[fact.id],
                quotes=sorted(contents.quotes[fact.id], key=lambda each: each.id),
                entries=sorted(contents.entries[fact.id], key=lambda each: each.id),
                market=posed_by(fact.body["outcomes"]).name,
                event=fact.body["event"],
            )

    for (id, market), place in contents.markets.items():
        if questions[id].market != MARKET_TYPES[market].posed.name:
            raise Failed(place, f"question {id} has other outcomes than these")

    standing, conflicts = check_results(contents, final), set()
    check_outcomes(contents, standing)
    check_closes(contents)
    for id, result in standing.items():
        note, body = contents.notes["txline_match"].get(id), result.body
        with blaming(result.place):
            if note and in_conflict(body, contents.proofs[id], note.body["fixtures"]):
                conflicts.add(id)
            elif body["outcome"]:
                questions[id].ruling = Ruling(body["outcome"], body["advanced"] or None)

    slugs = [str(slug) for slug in contents.notes["competition"]]
    members = _members(contents, questions.values(), slugs)
    quoted = any(each.quotes for each in questions.values())
    if field.has_market(slugs, archived=archived, quoted=quoted):
        members[MARKET] = THE_MARKET
    return Rebuilt(questions, final, conflicts, members, _portfolios(contents))


def _members(
    contents: Contents, questions: Collection[QuestionRecord], competitions: list[str]
) -> dict[str, Member]:
    """Whoever has forecast here, and the active roster."""
    first, markets = field.first_forecasts(questions), {each.market for each in questions}
    changes: defaultdict[object, list[tuple[str, datetime]]] = defaultdict(list)
    for change in contents.in_order("roster_change"):
        with blaming(change.place):
            changes[change.body["entrant"]].append((change.body["action"], made_at(change.body)))

    members: dict[str, Member] = {}
    for id, note in contents.notes["entrant"].items():
        slug, name, lab, kind = (note.body[each] for each in ("slug", "name", "lab", "kind"))
        stints = field.stints(changes[id])
        expected = note.body["active"] and stints and field.is_expected(kind, competitions)
        able = all(field.plays(slug, market) for market in markets)
        if id in contents.forecasters or (expected and able):
            if slug in members:
                raise Failed(note.place, f"two entrants have the slug {slug}")
            seated = [start for start, _ in stints] or [first[slug]]
            members[slug] = Member(slug, name, lab, seated, kind, stints)
    return members


def _portfolios(contents: Contents) -> dict[int, Portfolio]:
    portfolios = {}
    for agent in contents.in_order("agent"):
        with blaming((cohort := contents.referred(agent, "cohort")).place):
            portfolios[agent.id] = Portfolio(decimal(str(cohort.body["rules"]["starting_cash"])))
    for trade in contents.in_order("trade"):
        with blaming(trade.place):
            position = contents.referred(trade, "position")
            portfolio = portfolios[contents.referred(position, "agent").id]
            holding = Holding(position.id, position.body["market"], position.body["side"])
            portfolio.trade(holding, decimal(trade.body["shares"]), decimal(trade.body["cash"]))
    return portfolios
