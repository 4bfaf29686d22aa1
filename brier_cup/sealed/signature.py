"""Whether a token was signed by a certificate's key, whoever that certificate belongs to.

rfc3161-client checks a signature only together with a path to a root, and an auditor may have none.
"""

import hashlib
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.x509 import Certificate

# Object identifiers, as DER writes them.
DIGESTS: dict[bytes, hashes.HashAlgorithm] = {
    bytes.fromhex("608648016503040201"): hashes.SHA256(),
    bytes.fromhex("608648016503040202"): hashes.SHA384(),
    bytes.fromhex("608648016503040203"): hashes.SHA512(),
}
MESSAGE_DIGEST = bytes.fromhex("2a864886f70d010904")
RSA_PSS = bytes.fromhex("2a864886f70d01010a")
SET, CERTIFICATES = b"\x31", b"\xa0"
MOST_PARTS = 1000


class _Value(NamedTuple):
    whole: bytes
    content: bytes

    def parts(self) -> list["_Value"]:
        return _values(self.content)


def _values(der: bytes) -> list[_Value]:
    found: list[_Value] = []
    at = 0
    while at < len(der):
        if len(found) == MOST_PARTS:
            raise ValueError(f"the token has a list of over {MOST_PARTS:,} parts")
        start, length = at + 2, der[at + 1]
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(der[at + 2 : start])
        found.append(_Value(der[at : start + length], der[start : start + length]))
        at = start + length
    return found


def with_sorted_certificates(response: bytes) -> bytes:
    """A TimeStampResp with its certificates in DER's order, which rfc3161-client insists on.

    DigiCert lists them from the signer up, as CMS allows. No signature covers their order.
    """
    try:
        token = _values(response)[0].parts()[1]
        listed = token.parts()[1].parts()[0].parts()[3]
        ordered = b"".join(sorted(each.whole for each in listed.parts()))
    except IndexError:  # a refusal or junk, which the library will name
        return response
    if not listed.whole.startswith(CERTIFICATES):
        return response
    return response.replace(listed.content, ordered, 1)


def check_signature(token: bytes, signer: Certificate) -> None:
    """RFC 5652, section 5.6. Raises `ValueError` with the cause."""
    signed_data = _values(token)[0].parts()[1].parts()[0].parts()
    statement = signed_data[2].parts()[1].parts()[0].content
    _, _, digest, attributes, scheme, signature, *_ = signed_data[-1].parts()[0].parts()
    algorithm = DIGESTS.get(digest.parts()[0].content)
    if algorithm is None:
        raise ValueError("the token is not signed over SHA-256, SHA-384 or SHA-512")

    stated = [
        value.parts()[0].content
        for name, value in map(_Value.parts, attributes.parts())
        if name.content == MESSAGE_DIGEST
    ]
    if stated != [hashlib.new(algorithm.name, statement).digest()]:
        raise ValueError("the token is forged: it does not say what was signed")

    key, signed = signer.public_key(), SET + attributes.whole[1:]
    try:
        if isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature.content, signed, ec.ECDSA(algorithm))
        elif not isinstance(key, rsa.RSAPublicKey):
            raise ValueError("the token's key is neither RSA nor ECDSA")
        elif scheme.parts()[0].content == RSA_PSS:
            pss = padding.PSS(padding.MGF1(algorithm), padding.PSS.AUTO)
            key.verify(signature.content, signed, pss, algorithm)
        else:
            key.verify(signature.content, signed, padding.PKCS1v15(), algorithm)
    except InvalidSignature:
        raise ValueError("the token is forged: its signature is wrong") from None
