"""What no timestamp covers is named, and real authorities' replies are read."""

import json
import time
from dataclasses import replace

import certifi
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from rfc3161_client import decode_timestamp_response

from brier_cup.sealed import format
from brier_cup.sealed.signature import _values
from brier_cup.sealed.timestamps import read_response, time_of
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.exports import exported, setting
from tests.support.helpers import SHARED, needs_shared, run


@pytest.fixture
def stamped(db, authority, tmp_path):
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    run("seal")
    see(KICKOFF, odds=("+110", "+250", "+300"))
    time.sleep(0.002)  # or the line would tie with the lock
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    run("seal")
    return exported(LEAGUE, tmp_path, authority.certificate)


def test_a_record_that_is_stamped_to_its_head_passes_the_strict_check(stamped):
    said = stamped.check("--strict")
    assert "Not timestamped: nothing\n" in said
    assert said.endswith("VERIFIED\n")
    assert "Not timestamped: unknown" in stamped.check(trusting=False)
    assert "needs --tsa-cert" in stamped.verdict("--strict", trusting=False)


def test_a_result_changed_by_dropping_the_last_timestamp_is_named(stamped):
    kept = stamped.read("timestamps")[:1]
    forged = stamped.edited("result", setting(0, home_score=5, home_score_90=5)).resealed()
    forged.write("timestamps", kept)
    published = forged.folder / format.PUBLISHED
    redone = json.loads(published.read_text()) | {"timestamps": format.digest(kept)}
    published.write_text(json.dumps(redone))

    said = forged.check()
    assert "Witnessed: 1 of 1 scored forecast, and 0 of 1 scored line\n" in said
    assert said.endswith("VERIFIED\n")
    assert (
        "Not timestamped: seal 2\n"
        "  1 result (result.jsonl, line 1 on)\n"
        "  1 line (line.jsonl, line 2 on)\n"
        "  1 lock (lock.jsonl, line 2 on)\n"
    ) in said
    assert forged.verdict("--strict") == (
        "FAILED: seals.jsonl, line 2: no timestamp covers seal 2: 1 result, 1 line, 1 lock"
    )
    assert "covers seals 1 to 2" in stamped.copy().resealed().verdict("--strict")


def der(tag, content):
    return bytes([tag, 0x82]) + len(content).to_bytes(2) + content


def test_an_authority_may_list_its_certificates_in_any_order(db, authority, tmp_path):
    root = x509.load_pem_x509_certificate(authority.certificate.read_bytes())
    honest = authority.respond

    def like_digicert(request):
        reply = honest(request)
        status, token = _values(reply.body)[0].parts()
        kind, wrapped = token.parts()
        *opening, listed, signers = (each.whole for each in wrapped.parts()[0].parts())
        own = [each.whole for each in _values(listed)[0].parts()]
        chain = sorted({*own, root.public_bytes(Encoding.DER)})
        signed = der(0x30, b"".join([*opening, der(0xA0, b"".join(chain[::-1])), signers]))
        body = der(0x30, status.whole + der(0x30, kind.whole + der(0xA0, signed)))
        with pytest.raises(ValueError, match="InvalidSetOrdering"):
            decode_timestamp_response(body)
        return replace(reply, body=body)

    authority.respond = like_digicert
    see(KICKOFF)
    run("seal")
    assert exported(LEAGUE, tmp_path, authority.certificate).verdict("--strict") == "VERIFIED"


def named(certificates, name):
    return [each for each in certificates if name in each.subject.rfc4514_string()]


@needs_shared
@pytest.mark.filterwarnings("ignore:Parsed a serial number")  # of an old root in the bundle
@pytest.mark.parametrize(
    ("file", "root", "at"),
    [
        ("digicert.tsr", "CN=DigiCert Trusted Root G4", "2025-03-24T11:17:47"),
        ("freetsa-2026-10-03.tsr", "OU=Root CA,O=Free TSA", "2026-10-03T02:51:19"),
    ],
)
def test_a_real_reply_is_read_and_held_against_its_root(file, root, at):
    token = (SHARED / "timestamps" / file).read_bytes()
    response = read_response(token)
    digest = response.tst_info.message_imprint.message
    public = x509.load_pem_x509_certificates(certifi.contents().encode())
    carried = map(x509.load_der_x509_certificate, response.signed_data.certificates)
    (trusted,) = named(public, root) or named(carried, root)  # no browser trusts freetsa

    assert time_of(token, digest, [trusted]).isoformat() == f"{at}+00:00"
    with pytest.raises(ValueError, match="is not trusted"):
        time_of(token, digest, named(public, "ISRG Root X1"))
    with pytest.raises(ValueError, match="another hash"):
        time_of(token, bytes(len(digest)), [trusted])
    with pytest.raises(ValueError, match="forged"):
        time_of(token[:-1] + bytes([token[-1] ^ 1]), digest, [trusted])
