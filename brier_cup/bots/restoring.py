"""Bots' tokens across a restore."""

from collections.abc import Iterator

from brier_cup.bots.models import Bot
from brier_cup.core.access import Access, Granted

TOKEN = "token_hash", "token_issued_at"


def _tokens() -> Granted:
    return {row.pop("entrant__slug"): row for row in Bot.objects.values("entrant__slug", *TOKEN)}


def _carry_over(before: Granted) -> Iterator[str]:
    kept, unknown = [], []
    for slug, token in sorted(_tokens().items()):
        if slug not in before:
            unknown += [slug] if token["token_hash"] else []
        elif before[slug]["token_hash"] != token["token_hash"]:
            Bot.objects.filter(entrant__slug=slug).update(**before[slug])
            kept.append(slug)
    if kept:
        yield f"Tokens revoked or replaced since the backup stay so: {', '.join(kept)}."
    if unknown:
        yield (
            "These bots' tokens work as they did in the backup, even if they were revoked later: "
            f"{', '.join(unknown)}. To end one, run `brier-cup bot revoke NAME`."
        )


TOKENS = Access(_tokens, _carry_over)
