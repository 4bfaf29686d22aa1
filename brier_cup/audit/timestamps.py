"""Asking an RFC 3161 authority to timestamp a seal.

Whom to trust is the auditor's choice. But a stored token is there for good, so one that would
fail every check is not kept.
"""

from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import urlsplit

from django.conf import settings
from rfc3161_client import HashAlgorithm, PKIStatus, TimeStampRequest, TimestampRequestBuilder

from brier_cup.audit.models import Seal, Timestamp
from brier_cup.audit.sealing import statement
from brier_cup.core.errors import Refused
from brier_cup.core.http import ServiceError, fetch
from brier_cup.sealed.format import seal_bytes
from brier_cup.sealed.seals import CLOCK_TOLERANCE
from brier_cup.sealed.timestamps import read_response, time_of


def authority() -> str:
    """Only the host is published, as the rest of the address may hold a key."""
    return urlsplit(settings.TSA_URL).hostname or ""


def _granted_time(reply: bytes, request: TimeStampRequest) -> datetime:
    try:
        response = read_response(reply)
        if response.status != PKIStatus.GRANTED:
            why = " ".join(response.status_string)[:200] or f"status {response.status}"
            raise ServiceError(f"it refused ({why})")
        info, certificates = response.tst_info, response.signed_data.certificates
        given, asked = info.message_imprint, request.message_imprint
        if (given.hash_algorithm, given.message) != (asked.hash_algorithm, asked.message):
            raise ServiceError("its reply is for another hash")
        if info.nonce != request.nonce:
            raise ServiceError("its reply is to another request")
        if not certificates:
            raise ServiceError("its reply has no certificate")
    except ValueError:
        raise ServiceError("its reply is not an RFC 3161 timestamp") from None
    try:
        return time_of(reply, asked.message, []).astimezone(UTC)
    except ValueError as error:
        raise ServiceError(str(error)) from None


def ask(message: bytes) -> tuple[bytes, datetime]:
    """The authority's reply, and its time. Raises ServiceError."""
    builder = TimestampRequestBuilder(message, HashAlgorithm.SHA256, nonce=True, cert_req=True)
    request = builder.build()
    reply = fetch(
        settings.TSA_URL,
        deadline=settings.FEED_DEADLINE_SECONDS,
        headers={"Content-Type": "application/timestamp-query"},
        content=request.as_bytes(),
    )
    reply.raise_unless_ok("timestamps")
    return reply.body, _granted_time(reply.body, request)


def stamp(seal: Seal) -> Timestamp:
    """Raises ServiceError. It uses the network, so call it outside any transaction."""
    message = seal_bytes(statement(seal))
    if sha256(message).hexdigest() != seal.hash:
        raise Refused(f"Seal {seal.number} of {seal.competition.slug} was altered in the database.")
    response, time = ask(message)
    if seal.sealed_at - time > CLOCK_TOLERANCE:
        raise ServiceError("the database's clock is over five minutes ahead of the authority's")
    found = {
        "authority": authority(),
        "time": time,
        "response": b64encode(response).decode(),
    }
    return Timestamp.objects.get_or_create(seal=seal, defaults=found)[0]
