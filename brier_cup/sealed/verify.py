"""The whole check of an exported record."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from brier_cup.maths.closing import FLATTERED
from brier_cup.maths.scoring import score_all
from brier_cup.sealed import coverage, format, published, reading, seals, witnesses
from brier_cup.sealed.arena import check_arena
from brier_cup.sealed.contents import Contents
from brier_cup.sealed.failure import Failed, Place, blaming
from brier_cup.sealed.hiding import check_hidden
from brier_cup.sealed.locks import moved_earlier
from brier_cup.sealed.proofs import by_strength
from brier_cup.sealed.rebuilding import rebuild
from brier_cup.sealed.seals import Seal
from brier_cup.sealed.text import counted
from brier_cup.sealed.timestamps import load_certificates


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """What is kept is never garbage, and the collector would walk all of it again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def verify(
    folder: Path,
    certificates: Iterable[Path] = (),
    extends: str | None = None,
    say: Callable[[str], None] = lambda line: None,
    *,
    strict: bool = False,
) -> Seal:
    """Return the head, or raise `Failed`. `say` is told of each check as it passes.

    With `strict`, a trusted timestamp must cover every fact.
    """
    with blaming(Place(str(folder))), _collecting_rarely():
        trusted = load_certificates(certificates, folder)
        if strict and not trusted:
            raise Failed(Place("--strict"), "it needs --tsa-cert, or no timestamp counts")
        reading.check_listing(folder)
        contents = Contents()
        chain = seals.walk(folder, contents.take)
        head = chain[-1]
        say(f"Record: {head.competition} ({head.kind})")
        if head.kind != seals.LIVE:
            say("  Its times were supplied, so it cannot show that the forecasts came first.")
        say(f"Chain: {counted(len(chain), 'seal')} over {counted(contents.counts.total(), 'fact')}")
        if extends is not None:
            say(f"Extends: the earlier head is seal {_find(chain, extends).number}")

        times = witnesses.stamped(folder, chain, trusted)
        covered = witnesses.covered(chain, times)
        reach = f"{len(covered):,} of {counted(len(chain), 'seal')}"
        say(f"Timestamps: {len(times):,}, covering {reach}")
        if not trusted:
            say("  The times were not verified: without --tsa-cert, anyone may have signed them.")

        record = rebuild(contents, archived=head.kind == seals.ARCHIVE)
        say(f"Locks: {contents.counts['lock']:,}, on {counted(len(record.questions), 'question')}")
        if moved := moved_earlier(contents):
            many = counted(moved, "lock")
            say(f"  {many} moved earlier afterwards. lock.jsonl gives the reasons.")
        results = [each.body["question"] for each in contents.facts["result"].values()]
        unscored = sum(record.questions[id].ruling is None for id in record.final)
        say(
            f"Results: {counted(len(results) - len(set(results)), 'correction')}, and "
            f"{counted(unscored, 'started question')} void, held or not settled"
        )
        check_hidden(contents, record, head)
        if contents.hidden:
            say(f"Hidden: {counted(len(contents.hidden), 'fact')}, as hashes only")
        held_out = counted(len(record.conflicts), "conflict")
        say(f"Solana proofs: {contents.counts['proof']:,}, with {held_out} held out")
        if contents.proofs:
            say(f"  {by_strength(contents.proofs.values())}")

        scores = score_all(record.questions.values())
        share = coverage.witnessed(contents, scores, covered)
        say(f"Witnessed: {share}" if trusted else f"Witnessed: unknown (the tokens claim {share})")

        figures = published.recompute(folder, head, contents, record, scores)
        published.compare(folder, figures)
        tables = (
            f"standings of {counted(len(figures['standings_by_model']), 'entrant')}",
            counted(len(figures["bankrolls"]), "bankroll"),
            f"cash of {counted(len(figures['cash']), 'agent')}",
        )
        say(f"Recomputed: {', '.join(tables)}")
        if valued := [row for row in figures["closing_value_by_model"] if row["n"]]:
            say(f"  And the closing-line value of {counted(len(valued), 'entrant')}.")
            if any(row["untimed"] for row in valued):
                say(f"  {FLATTERED}")
        if earlier := figures.get("earlier_prices"):
            many = counted(earlier, "settled question")
            say(f"  On {many} The Market is an earlier price, easier to beat than a closing one.")
        for credit in figures.get("credits", ()):
            say(f"Credit: {credit!r}")
        check_arena(contents)
        say(contents.finish_replies())
        for line in coverage.described(contents, chain, len(covered), trusted=bool(trusted)):
            say(line)
        if strict:
            coverage.require_all(contents, chain, len(covered))
        say(f"Head: {head.hash} (seal {head.number}, {format.time_text(head.sealed_at)})")
        return head


def _find(chain: Sequence[Seal], hash: str) -> Seal:
    for seal in chain:
        if seal.hash == hash.strip().lower():
            return seal
    cause = f"no seal has the hash {hash!r}, so this record does not extend that head"
    raise Failed(Place(format.SEALS), cause)
