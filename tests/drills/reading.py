"""Prints what the product itself says of a season. One process does it all, to start only once."""

import json
import sys
from io import StringIO

import django
from django.core.management import call_command


def run(*args):
    out = StringIO()
    try:
        call_command(*args, stdout=out)
    except SystemExit:
        sys.exit(out.getvalue())
    return out.getvalue()


def verified(chain, earlier_head):
    folder = f"exports/{chain}"
    head = run("export_record", chain, folder).split("Head: ")[1].split()[0]
    extends = ["--extends", earlier_head] if earlier_head else []
    assert "VERIFIED" in run("verify_record", folder, "--tsa-cert", "tsa/ca.pem", *extends)
    return head


if __name__ == "__main__":
    django.setup()
    league, heads = sys.argv[1], json.loads(sys.argv[2])
    said = {
        "heads": {chain: verified(chain, heads.get(chain)) for chain in (league, "arena")},
        "matches": json.loads(run("matches", league, "--json")),
        "cohorts": json.loads(run("cohorts", "--json")),
    }
    print(json.dumps(said))
