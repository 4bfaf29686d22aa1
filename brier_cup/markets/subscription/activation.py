"""Exchanging a confirmed subscription for an API token."""

import json
import re
from base64 import b64encode
from contextlib import suppress

from django.conf import settings
from solders.keypair import Keypair
from solders.signature import Signature

from brier_cup.core.http import Reply, ServiceError, fetch, raise_if_gone

DEADLINE_SECONDS = 60  # generous: a reply that is given up on may hold the only copy of the token
_TOKEN = re.compile(r"[\w.~+/=:-]+", re.ASCII)


def guest_jwt() -> str:
    return _token(_post("/auth/guest/start"))


def activate(keypair: Keypair, signature: Signature, jwt: str) -> str:
    reply = _present(keypair, signature, jwt)
    if reply.status == 401:
        jwt = guest_jwt()
        reply = _present(keypair, signature, jwt)
    return _token(reply, secret=jwt)


def _present(keypair: Keypair, signature: Signature, jwt: str) -> Reply:
    # Custom league ids would go between the colons.
    signed = b64encode(bytes(keypair.sign_message(f"{signature}::{jwt}".encode()))).decode()
    return _post(
        "/api/token/activate",
        {"txSig": str(signature), "walletSignature": signed, "leagues": []},
        {"Authorization": f"Bearer {jwt}"},
    )


def _post(path: str, body: object = None, headers: dict[str, str] | None = None) -> Reply:
    url = settings.TXODDS_API_ORIGIN + path
    try:
        reply = fetch(url, deadline=DEADLINE_SECONDS, headers=headers, json=body, post=True)
    except ServiceError as error:
        raise ServiceError(f"TxLINE: {error}") from None
    # Activation looks a transaction up, and one that TxLINE has yet to see may give 404.
    raise_if_gone(reply.status, f"TxLINE's {path}", lookup=body is not None)
    return reply


def _token(reply: Reply, secret: str = "") -> str:
    """Tokens come as plain text, a JSON string or {"token": ...}."""
    text = reply.body.decode(errors="replace").strip()
    if not 200 <= reply.status < 300:
        # Only a signed request's refusal is worth quoting, and it may echo the JWT or a part.
        words = ("[hidden]" if _overlaps(word, secret) else word for word in text[:200].split())
        said = f" ({' '.join(words)})" if secret and text else ""
        raise ServiceError(f"TxLINE answered HTTP {reply.status}{said}")
    token: object = text
    with suppress(ValueError):
        parsed = json.loads(text)
        token = parsed.get("token") if isinstance(parsed, dict) else parsed
    if not isinstance(token, str) or not _TOKEN.fullmatch(token):
        raise ServiceError("TxLINE's answer holds no token")
    return token


def _overlaps(word: str, secret: str, run: int = 8) -> bool:
    return any(word[start : start + run] in secret for start in range(len(word) - run + 1))
