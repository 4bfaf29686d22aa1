"""Whether the facts that an export withholds could really still be hidden."""

from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed
from brier_cup.sealed.rebuilding import Rebuilt
from brier_cup.sealed.seals import Seal


def check_hidden(contents: Contents, record: Rebuilt, head: Seal) -> None:
    """A forecast's own question must be open. A call names none, so any as old as it will do."""
    still_open = {
        id: contents.facts["question"][id].seal.number
        for id, question in record.questions.items()
        if id not in record.final and question.kickoff > head.sealed_at
    }
    # A postponed or delayed match is past its date. It cannot score until it is locked for good.
    unstarted = {id for id, each in contents.facts["question"].items() if each.body["fixture"]}
    unstarted -= record.final
    oldest = min(still_open.values(), default=head.number + 1)
    for fact in contents.hidden:
        if fact.kind == "forecast":
            if fact.hidden_question not in still_open and fact.hidden_question not in unstarted:
                cause = f"forecast {fact.id} is withheld, but its question is locked"
                raise Failed(fact.place, cause)
        elif fact.seal.number < oldest:
            cause = f"{fact.kind} {fact.id} is withheld, but every question of its time is locked"
            raise Failed(fact.place, cause)
