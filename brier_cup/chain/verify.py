"""Whether a proof shows a fixture's final score, from its leaves to the root on chain.

A sound path shows only that some record held some stat. Five bindings make it a final score:

1. It is this fixture's, and its keys are the goals.
2. The account is the program's own for that day, at an address derived here.
3. The stats are of one record, and all have the finalised period.
4. One at least is an ordinary leaf, since the bitmap of zeros does not commit to a period.
5. The goals are the ones being settled.

A v4 reply is also signed. Where a stat's path cannot be followed, the signature may stand in for
it, and the score is then only "signed by TxODDS". The record's own path to the root is needed
either way, because nothing signed names the fixture.
"""

from dataclasses import replace
from typing import Any

from brier_cup.chain import accounts, keys, paths, v4
from brier_cup.chain.merkle import EMPTY, Sibling, digest, fold
from brier_cup.chain.networks import Network
from brier_cup.chain.proof import I32, I64, Malformed, Proof, Stat, as_integer, parse
from brier_cup.chain.receipt import Failure, Leaf, Receipt, Score

__all__ = ["Failure", "Leaf", "Receipt", "Score", "Sibling", "account_address", "verify_score"]


def read_proof(data: object) -> Proof:
    """A reply in the old form or in v4's. Raises `Malformed`."""
    return v4.parse(data) if v4.is_v4(data) else parse(data)


def account_address(proof: object, network: Network) -> str:
    """Where the proof's root should be. Raises `Malformed`."""
    return accounts.address_of(read_proof(proof).summary.day, network)


def verify_score(
    proof: object,
    account: object,
    *,
    network: Network,
    fixture_id: int,
    score: Score | None = None,
    shootout_proof: object = None,
) -> Receipt:
    """Check parsed JSON of any shape, and never raise. With no `score`, binding 5 is left out."""
    trail = _Trail()
    try:
        _check_request(network, fixture_id, score)
        parsed = _with_shootout(read_proof(proof), shootout_proof)
        _climb(trail, parsed, network)
        _bind_fixture(trail, parsed, fixture_id)
        _bind_account(trail, parsed, account, network)
        _bind_period(trail, parsed)
        final = _read_scores(trail, parsed)
        if score is not None:
            _bind_score(trail, final, score)
    except (Malformed, paths.Broken) as error:
        unsure = isinstance(error, paths.Broken) and v4.is_v4(proof)
        trail.fill(failure=Failure.UNVERIFIED if unsure else Failure.INVALID, cause=str(error))
    except _Stop as stop:
        trail.fill(failure=stop.failure, cause=stop.cause)
    else:
        trail.fill(verified=not trail.on_signature, signed_only=bool(trail.on_signature))
    return trail.receipt


class _Stop(Exception):
    def __init__(self, failure: Failure, cause: str) -> None:
        self.failure, self.cause = failure, cause


class _Trail:
    """The receipt so far, so that a failure still shows how far the proof got."""

    def __init__(self) -> None:
        self.receipt = Receipt()

    @property
    def on_signature(self) -> list[int]:
        return [leaf.key for leaf in self.receipt.leaves if leaf.signed_only]

    def fill(self, **fields: Any) -> None:
        self.receipt = replace(self.receipt, **fields)

    def step(self, line: str) -> None:
        self.fill(steps=(*self.receipt.steps, line))


def _check_request(network: object, fixture_id: object, score: object) -> None:
    if not isinstance(network, Network):
        raise Malformed("the network is not one of TxLINE's")
    as_integer(fixture_id, "the fixture being settled", I64)
    if score is not None:
        if not isinstance(score, tuple | list) or len(score) != 2:
            raise Malformed("the score being settled is not a pair")
        for goals in score:
            as_integer(goals, "a goal count being settled", I32)


def _with_shootout(proof: Proof, data: object) -> Proof:
    """The shoot-out needs a request of its own, but its stats are checked with the others."""
    if data is None:
        return proof
    try:
        extra = read_proof(data)
    except Malformed as error:
        raise Malformed(f"in the shoot-out's proof, {error}") from None
    if replace(extra, stats=proof.stats) != proof:
        raise Malformed("the shoot-out's proof is not of the same record")
    if _pair(extra, keys.SHOOTOUT_KEYS) is None:
        raise Malformed("the shoot-out's proof does not hold keys 6001 and 6002")
    return replace(proof, stats=proof.stats + extra.stats)


def _leaf(stat: Stat) -> Leaf:
    return Leaf(
        key=stat.key,
        meaning=keys.meaning(stat.key),
        value=stat.value,
        period=stat.period,
        hash=digest(stat.bitmap or stat.packed),
        by_bitmap=stat.bitmap is not None,
        path=stat.path,
    )


def _climb(trail: _Trail, proof: Proof, network: Network) -> None:
    summary = proof.summary
    trail.fill(
        leaves=tuple(map(_leaf, proof.stats)),
        event_root=proof.event_root,
        sub_tree_path=proof.sub_tree_path,
        sub_tree_root=summary.sub_tree_root,
        summary_hash=summary.hash,
        main_tree_path=proof.main_tree_path,
        address=accounts.address_of(summary.day, network),
        day=summary.day,
        slot=summary.slot,
    )
    _weigh_stats(trail, proof, network)
    paths.check_one_record(proof)
    trail.step(f"The stats belong to one record, with root {proof.event_root}")
    paths.check_sub_tree(proof)
    trail.step(f"The record leads to the fixture's sub-tree root {summary.sub_tree_root}")
    trail.fill(recomputed_root=fold(summary.hash, proof.main_tree_path))
    trail.step(f"The summary {summary.hash} leads to root {trail.receipt.recomputed_root}")


def _weigh_stats(trail: _Trail, proof: Proof, network: Network) -> None:
    replies = dict.fromkeys(stat.signed for stat in proof.stats)
    signers = {each: v4.signer_of(each, network) if each else "" for each in replies}
    for signer in filter(None, dict.fromkeys(signers.values())):
        trail.fill(signer=signer)
        trail.step(f"The stats and their record's root are signed by key {signer}")
    leaves = list(trail.receipt.leaves)
    for n, (stat, leaf) in enumerate(zip(proof.stats, leaves, strict=True)):
        if not paths.weigh(stat, proof, signed=bool(signers[stat.signed])):
            leaves[n] = replace(leaf, signed_only=True)
            how = f"at period {leaf.period}, by the signature alone"
        elif leaf.by_bitmap:
            how = f"marked zero in bitmap {leaf.hash}"
        else:
            how = f"at period {leaf.period}, leaf {leaf.hash}"
        trail.step(f"Key {leaf.key} ({leaf.meaning}) is {leaf.value}, {how}")
    trail.fill(leaves=tuple(leaves))


def _bind_fixture(trail: _Trail, proof: Proof, fixture_id: int) -> None:
    if proof.summary.fixture_id != fixture_id:
        raise Malformed(f"the proof is of fixture {proof.summary.fixture_id}, not {fixture_id}")
    trail.step(f"The summary is of fixture {fixture_id}")


def _bind_account(trail: _Trail, proof: Proof, account: object, network: Network) -> None:
    day, slot = proof.summary.day, proof.summary.slot
    root = accounts.read_root(account, day, slot, network)
    trail.step(f"Account {trail.receipt.address} is TxLINE's for day {day} on {network.name}")
    trail.fill(onchain_root=root)
    if root == EMPTY:
        raise _Stop(Failure.NOT_POSTED, f"no root has been posted in slot {slot} of day {day}")
    if root != trail.receipt.recomputed_root:
        raise paths.Broken(f"the recomputed root is not the one in slot {slot} of day {day}")
    trail.step(f"Slot {slot}, at byte {accounts.offset_of(slot)}, holds the same root")
    held = ", ".join(f"key {each.key} = {each.value}" for each in proof.stats)
    says = "TxODDS signed that a" if trail.on_signature else "A"
    trail.fill(
        proved=f"{says} record of fixture {proof.summary.fixture_id} held {held}. "
        "No final or 90-minute score was proved."
    )


def _bind_period(trail: _Trail, proof: Proof) -> None:
    for stat in proof.stats:
        if stat.period != keys.FINALISED:
            cause = f"key {stat.key} is at period {stat.period}, and only 100 means finalised"
            raise _Stop(Failure.NOT_FINAL, cause)
    leaves = trail.receipt.leaves
    if any(not (leaf.by_bitmap or leaf.signed_only) for leaf in leaves):
        witness = "a hashed leaf"
    elif any(leaf.value for leaf in leaves):
        witness = "a signed leaf"
    else:
        cause = "every stat is a zero by bitmap or mask, which does not prove the period"
        raise _Stop(Failure.NOT_FINAL, cause)
    trail.step(f"Every stat is at period 100 (finalised), and {witness} commits to that")


def _pair(proof: Proof, pair: tuple[int, int]) -> Score | None:
    first, second = map(proof.stat, pair)
    return (first.value, second.value) if first and second else None


def _read_scores(trail: _Trail, proof: Proof) -> Score:
    if (final := _pair(proof, keys.GOAL_KEYS)) is None:
        raise _Stop(Failure.NOT_FINAL, "the proof is not of a score, which needs keys 1 and 2")
    _check_possible(proof, final)
    extra, kicks = _pair(proof, keys.EXTRA_TIME_KEYS), _pair(proof, keys.SHOOTOUT_KEYS)
    at_90 = (final[0] - extra[0], final[1] - extra[1]) if extra else None
    shootout = kicks if kicks and any(kicks) else None
    if shootout and shootout[0] == shootout[1]:
        raise _Stop(Failure.NOT_FINAL, f"the shoot-out is level at {_shown(shootout)}")

    said = [f"the final score was {_shown(final)}"]
    if at_90:
        said.append(f"the score after 90 minutes was {_shown(at_90)}")
    if shootout:
        said.append(f"the shoot-out ended {_shown(shootout)}")
    for each in said:
        trail.step(each.capitalize())
    claims = " and ".join(filter(None, [", ".join(said[:-1]), said[-1]]))
    proved = (
        f"TxODDS's finalised record of fixture {proof.summary.fixture_id} says that {claims}, "
        f"participant 1 first.{'' if at_90 else ' The 90-minute score was not proved.'}"
    )
    if signed := trail.on_signature:
        proved += (
            f" The record is on chain, but what it holds for key{'s' * (len(signed) > 1)} "
            f"{', '.join(map(str, signed))} rests on TxODDS's signature."
        )
    trail.fill(final=final, at_90=at_90, shootout=shootout, proved=proved)
    return final


def _check_possible(proof: Proof, final: Score) -> None:
    """A root vouches for what was posted, not for its making sense."""
    for stat in proof.stats:
        if stat.value < 0:
            raise _Stop(Failure.NOT_FINAL, f"key {stat.key} is negative")
    for key, total in zip(keys.EXTRA_TIME_KEYS, final, strict=True):
        if (extra := proof.stat(key)) and extra.value > total:
            cause = f"key {key} counts more goals in extra time than in the whole match"
            raise _Stop(Failure.NOT_FINAL, cause)


def _bind_score(trail: _Trail, final: Score, score: Score) -> None:
    if final != tuple(score):
        cause = f"the proved score is {_shown(final)}, not {_shown(score)} (participant 1 first)"
        raise _Stop(Failure.OTHER_SCORE, cause)
    trail.step("That final score is the one being settled")


def _shown(score: Score) -> str:
    return f"{score[0]}-{score[1]}"
