"""The README of an export. It is built from the format's field lists, so none can be left out."""

from brier_cup.sealed.format import KINDS, NOTES, VERSION, file_of

OPENING = f"""\
# A Brier Cup record

Everything that one competition's standings follow from, in format version {VERSION}.

    brier-cup verify_record .

That needs Brier Cup (`pip install` its source), but no database or network. To check who signed
the timestamps too, add `--tsa-cert AUTHORITY.pem`. Get that certificate from the `authority` in
timestamps.jsonl, never from whoever gave you this folder. The check names the facts that no
timestamp covers, and `--strict` fails on them.
To read a file with pandas:

    lines = pandas.read_json("forecast.jsonl", lines=True, dtype=False)
    forecasts = pandas.json_normalize(lines.dropna(subset="body").to_dict("records"))

Each line of a .jsonl file is RFC 8785 JSON. Decimals, floats and very large integers are text,
times are UTC with microseconds, and hashes are SHA-256 in hex.

## seals.jsonl

| Field | Meaning |
|---|---|
| `format` | The format's version |
| `competition` | Its slug |
| `kind` | `live`, or `archive` or `demo`, whose times are supplied and prove nothing |
| `number` | From 1, with no gaps |
| `previous` | The hash of the seal before, or null |
| `sealed_at` | By the operator's clock |
| `facts` | The `[kind, id, hash]` of each fact that it adds, by kind and then id |
| `hash` | Of the line without this field. The last seal's is the head |

## timestamps.jsonl

A timestamp covers its seal and all earlier ones. Only `response` is evidence.

| Field | Meaning |
|---|---|
| `seal` | The seal's number |
| `hash` | The seal's hash, which is the message imprint |
| `authority` | The host that was asked |
| `time` | The authority's time |
| `response` | The RFC 3161 TimeStampResp: DER, in base64 |

## published.json

The operator's figures, for a verifier to recompute.

| Field | Meaning |
|---|---|
| `format`, `competition`, `kind` | As in a seal |
| `seal`, `head` | The number and hash of the last seal |
| `standings_by_lab`, `standings_by_model` | `rank`, `entrant` (a slug), `n` (questions scored), \
`brier` (the mean), `skill` (the sum over n + 10) and `vs_market` |
| `vs_market` | On `n` shared events: the mean `gap` to The Market's Brier, its standard error \
`se`, its confidence sequence from `low` to `high`, and the `verdict`. That is for one \
entrant alone: the site's pages divide its 5% by the number of entrants that have a gap |
| `bankrolls` | Each `entrant`, how many `bets` it placed, and its `bankroll` |
| `cash` | In the Arena: `cohort`, `agent`, `entrant` and `cash` |
| `timestamps` | The hash of the list of that file's rows |

## Facts and notes

Every other file holds one kind, in order of seal and then id.

| Field | Meaning |
|---|---|
| `seal` | The number of the seal that holds it |
| `kind` | The file's name |
| `id` | Unique within its kind. Of two facts, the higher id is the later |
| `salt` | Random, so that a hidden fact cannot be guessed |
| `body` | The fields listed below |
| `hash` | Of the object of `kind`, `id`, `salt` and `body`. For a forecast that is its \
`content`, and the hash is of the object of `content` and `question` |

Until a question locks, its forecasts and their calls have a null `salt`. Such a call's `body` is
null, and such a forecast's holds only `content` and `question`. A later export fills them in.

A note holds context that can change. Its first field below is its subject, and the last note
about a subject stands. Facts refer to that subject, never to the note's own `id`.
"""

ABOUT = {
    "question": "Something to forecast",
    "lock": "When a question closes. The last one is in force",
    "line": "The market's odds",
    "roster_change": "An entrant took its lab's seat, or left it",
    "prompt": "What a model was sent",
    "call": "One attempt at a model, however it ended",
    "forecast": "Probabilities, which count only if they came before the lock",
    "moment": "A turn in a live match",
    "in_play_forecast": "A forecast at a moment, which never scores",
    "result": "How a question came out. The last one stands",
    "proof": "A score that TxODDS committed to on Solana, or signed for a record that is there",
    "terms": "A Polymarket market's wording at some time",
    "resolution": "How a Polymarket market resolved",
    "cohort": "A week's intake of agents",
    "completion": "A cohort's last position has settled",
    "agent": "An entrant's portfolio in a cohort",
    "round": "The markets that a week's agents saw",
    "decision": "What an agent answered",
    "execution": "A decision was carried out",
    "position": "An agent's stake in one outcome",
    "trade": "A change in a position and in cash",
    "survey": "A week's request for stated probabilities",
    "survey_question": "Ties a question to the market that settles it",
    "brief": "What one of the operator's own questions means",
    "restatement": "How a model understood such a question. It is never hidden",
    "setup": "How an entrant was asked. The last one stands, and none follows an answer",
    "competition": "the competition",
    "rules": "the rules in force",
    "entrant": "who competes",
    "team": "a side",
    "match": "a match as its source describes it",
    "txline_match": "which TxLINE fixtures a question is matched to",
    "polymarket": "a market's ids",
}

# By field, or by kind.field where that differs. Any other field holds the id of its namesake.
MEANINGS = {
    "recorded_at": "When it was stored, by the database's clock",
    "supplied_at": "The time that an archive or the demo gave it, which then counts instead",
    "title": "The question in words",
    "outcomes": "Their names, in order",
    "event": "Shared by questions about one event",
    "fixture": "The subject of a `match` note",
    "home": "The home team's id",
    "away": "The away team's id",
    "scheduled_at": "The kickoff or closing time, as then known",
    "locks_at": "What counts was stored strictly before this",
    "final": "Only an earlier final lock, with a reason, can follow it",
    "reason": "Why, in words",
    "feed": "`espn`, `txline`, `polymarket` or `archive`",
    "line.source": "Who quoted it",
    "odds": "Decimal odds by outcome",
    "in_play": "Quoted during the match, so it never scores",
    "minute": "Of the match",
    "prices_advance": "Whether it also prices who goes through",
    "roster_change.action": "`joined` or `retired`",
    "replaces": "The id of the entrant that it took over from",
    "sha256": "Of the preamble's text followed by its own",
    "preamble": "The id of the prompt that opens it, or its agents' prompts",
    "text": "What follows the preamble",
    "purpose": "`forecast`, `in_play`, `decision`, `survey` or `replay`",
    "errand": "Shared by attempts at the same answer",
    "parameters": "The request, less the prompt",
    "call.outcome": "`answered`, `malformed` or `error`",
    "error": "What went wrong",
    "http_status": "Null if no reply came",
    "reply": "What the model wrote",
    "call.response": "The whole body, less the account's id",
    "served_model": "The model that answered",
    "served_unexpected": "It was not the one asked for",
    "provider": "Who ran it",
    "generation_id": "OpenRouter's id",
    "latency_ms": "Milliseconds taken",
    "cost": "Dollars, or null if unknown",
    "charged": "The cost, or else an estimate",
    "asking": "Postponements so far, or null for an entrant that may revise",
    "market": "The subject of a `polymarket` note",
    **dict.fromkeys(
        ("forecast.market", "in_play_forecast.market", "match.market"),
        "`regulation` (90 minutes), `advance` (who goes through), `binary`, or `one_of_3` to "
        "`one_of_8`",
    ),
    "probabilities": "By outcome",
    "rationale": "The entrant's own words",
    "moment.kind": "Such as `goal` or `half_time`",
    "phase": "1 first half, 2 half-time, 3 second half, 4 end of 90, 5 extra time, 6 shoot-out",
    "clock": "As the feed showed it",
    **{
        f"{side}_{name}": f"The {side} side's {what}"
        for side in ("home", "away")
        for name, what in {
            "score": "goals",
            "score_90": "goals after 90 minutes",
            "shootout": "goals in the shoot-out",
            "red_cards": "red cards",
        }.items()
    },
    "result.outcome": "For a match, after 90 minutes. Empty is void",
    "advanced": "The side that went through, if the match decided a tie",
    "result.source": "`feed`, `archive` or `operator`",
    "network": "`devnet` or `mainnet`",
    "txline_id": "TxLINE's id for the fixture",
    "first_is_home": "TxLINE's participant 1 is the home side",
    "proof.response": "TxLINE's proof, as JSON text",
    "shootout_response": "The same for a shoot-out",
    "account": "The Solana account with the day's roots, as JSON text",
    "simulation": "What the program said when it was simulated, or why it was not",
    "terms.question": "In words",
    "terms.rules": "How it resolves",
    "ends_at": "Its scheduled end",
    "payout": "For a share of outcome 0. Outcome 1 pays the rest of a dollar",
    "week": "The Sunday on which it starts",
    "cohort.rules": "Its money rules, such as `starting_cash`",
    "markets": "In order of volume, each with its `market`, `terms` and `price`",
    "decision.action": "`BET`, `SELL` or `HOLD`",
    "orders": "The bets or sells, as asked for",
    "reasoning": "The agent's own words",
    "refusals": "Each `order` that made no trade, and the `reason`",
    "side": "The outcome's index",
    "trade.kind": "`buy`, `sell` or `payout`",
    "shares": "The change in shares held",
    "cash": "The change in cash, fee included",
    "fee": "In dollars",
    "partial": "The book was too thin to fill it all",
    "confidence": "For a buy: the amount asked for, over the most allowed",
    "labels": "The question's `outcomes` in words, in the same order",
    "criteria": "How it will be resolved",
    "restatement.text": "The question in the model's own words",
    "assumptions": "What the model said that it was assuming",
    "content": "The setup's file as TOML, less its name, address and key",
    "knows_until": "The last day that its model can have seen, or null if nobody said",
    "slug": "Its short name",
    "name": "As shown",
    "competition.kind": "`live`, `archive` or `demo`",
    "rules.competition": "Its slug",
    "version": "Of the rules of scoring, ranking and betting",
    "lab": "Its lab's name",
    "entrant.kind": "`model`, `twin`, `setup`, `replay`, `bot`, `baseline`, `imported`, "
    "`reference` or `claim`. A `replay` was asked after the event, and its forecasts are backdated",
    "active": "It holds its lab's seat",
    "espn_id": "Empty if ESPN is not the source",
    "match.fixture": "The match's id",
    "match.external_id": "ESPN's id, or the archive's",
    "season": "The year in which it starts",
    "stage": "The round or group",
    "kickoff": "As the source has it. Locks decide what counts",
    "match.question": "The id of the question about the sides as they stand",
    "fixtures": "Each with `network`, `txline_id`, `first_is_home`, `participant1` and "
    "`participant2`. A proof stands only while one has the same first three",
    "polymarket.market": "The market's id",
    "polymarket.external_id": "Polymarket's id",
    "condition_id": "Its condition on chain",
    "event_id": "Shared by sibling markets",
}


def _meaning(kind: str, field: str) -> str:
    namesake = {name: f"The {name}'s id" for name in KINDS}
    return MEANINGS.get(f"{kind}.{field}") or MEANINGS.get(field) or namesake[field]


def readme() -> str:
    sections = [OPENING]
    for kind, fields in KINDS.items():
        about = f"A note: {ABOUT[kind]}" if kind in NOTES else ABOUT[kind]
        rows = "".join(f"| `{field}` | {_meaning(kind, field)} |\n" for field in fields)
        sections.append(
            f"### {file_of(kind)}\n\n{about}.\n\n| Field | Meaning |\n|---|---|\n{rows}"
        )
    return "\n".join(sections)
