"""RFC 3161 tokens, held against the certificates that the auditor trusts."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from cryptography import x509
from rfc3161_client import (
    PKIStatus,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from brier_cup.sealed import reading
from brier_cup.sealed.failure import Failed, Place, blaming
from brier_cup.sealed.signature import check_signature, with_sorted_certificates

SHA256 = x509.ObjectIdentifier("2.16.840.1.101.3.4.2.1")
IMPRINTS = {
    32: SHA256,
    48: x509.ObjectIdentifier("2.16.840.1.101.3.4.2.2"),
    64: x509.ObjectIdentifier("2.16.840.1.101.3.4.2.3"),
}
"""By the digest's length. A seal's is always SHA-256."""
LARGEST_CERTIFICATES = 4 * reading.MIB


def load_certificates(files: Iterable[Path], export: Path) -> list[x509.Certificate]:
    """Each file is one DER certificate, or any number in PEM."""
    found = []
    for file in files:
        with blaming(place := Place(str(file))):
            if file.resolve().is_relative_to(export.resolve()):
                raise Failed(place, "a certificate inside the export cannot vouch for it")
            content = reading.whole(file, LARGEST_CERTIFICATES)
            try:
                if b"-----BEGIN" in content:
                    found += x509.load_pem_x509_certificates(content)
                else:
                    found.append(x509.load_der_x509_certificate(content))
            except ValueError:
                raise Failed(place, "it is not a certificate in PEM or DER") from None
    return found


def read_response(reply: bytes) -> TimeStampResponse:
    """Raises `ValueError`."""
    return decode_timestamp_response(with_sorted_certificates(reply))


def time_of(token: bytes, digest: bytes, trusted: Sequence[x509.Certificate]) -> datetime:
    """When the token says that `digest` existed. With nobody trusted, anyone may have signed it.

    Raises `ValueError` with the cause.
    """
    try:
        response = read_response(token)
        granted, statement = response.status == PKIStatus.GRANTED, response.tst_info
    except ValueError:
        raise ValueError("the token is not an RFC 3161 response") from None
    if not granted:
        raise ValueError("the authority did not grant this timestamp")
    imprint = statement.message_imprint
    if (imprint.hash_algorithm, imprint.message) != (IMPRINTS.get(len(digest)), digest):
        raise ValueError("the token is for another hash than its seal's")

    signer = _signer(response, trusted)
    check_signature(response.time_stamp_token(), signer)
    if not signer.not_valid_before_utc <= statement.gen_time <= signer.not_valid_after_utc:
        raise ValueError("the token's certificate was not valid at the token's time")
    if trusted and signer not in trusted:
        try:
            VerifierBuilder(roots=list(trusted)).build().verify(response, digest)
        except VerificationError as error:
            name = signer.subject.rfc4514_string()
            raise ValueError(f"the token is signed by {name}, which is not trusted") from error
    return statement.gen_time


def _signer(response: TimeStampResponse, trusted: Sequence[x509.Certificate]) -> x509.Certificate:
    signed = response.signed_data
    named = [(each.issuer, each.serial_number) for each in signed.signer_infos]
    for each in (*map(x509.load_der_x509_certificate, sorted(signed.certificates)), *trusted):
        if named == [(each.issuer, each.serial_number)]:
            return each
    raise ValueError("the token does not hold the certificate of its one signer")
