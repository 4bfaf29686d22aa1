"""An export on disk, to read, tamper with and verify."""

import json
import shutil
from io import StringIO

from django.core.management import call_command

from brier_cup.sealed import format
from tests.support.helpers import run


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir() if each.is_file()}


class Export:
    """A folder, and what a dishonest operator could do to it."""

    def __init__(self, folder, certificate=None):
        self.folder, self.certificate = folder, certificate

    def copy(self):
        there = self.folder.with_name("copy")
        shutil.rmtree(there, ignore_errors=True)
        return Export(shutil.copytree(self.folder, there), self.certificate)

    def check(self, *args, trusting=True):
        """What the command printed, which must agree with its exit code."""
        out = StringIO()
        trust = ("--tsa-cert", self.certificate) if trusting and self.certificate else ()
        try:
            call_command("verify_record", *map(str, (self.folder, *trust, *args)), stdout=out)
        except SystemExit as stopped:
            code = stopped.code
        else:
            code = 0
        said = out.getvalue()
        last = said.splitlines()[-1]
        assert (code, last) == (0, "VERIFIED") or (
            code == 1 and last.startswith("FAILED: ") and "VERIFIED" not in said
        )
        return said

    def verdict(self, *args, **how):
        return self.check(*args, **how).splitlines()[-1]

    def read(self, name):
        return list(map(json.loads, (self.folder / f"{name}.jsonl").read_bytes().splitlines()))

    def write(self, name, rows):
        lines = (format.canonical(row) + b"\n" for row in rows)
        (self.folder / f"{name}.jsonl").write_bytes(b"".join(lines))

    def edited(self, name, change):
        copy, rows = self.copy(), self.read(name)
        change(rows)
        copy.write(name, rows)
        return copy

    def resealed(self):
        """Make every hash agree with the facts again, and drop the timestamps."""
        seals, previous = [seal | {"facts": []} for seal in self.read("seals")], None
        for kind in sorted(format.KINDS):
            rows = self.read(kind)
            for row in rows:
                if row["salt"]:
                    row["hash"] = format.fact_hash(kind, row["id"], row["salt"], row["body"])
                seals[row["seal"] - 1]["facts"].append([kind, row["id"], row["hash"]])
            self.write(kind, rows)
        for seal in seals:
            seal["previous"] = previous
            seal["hash"] = previous = format.seal_hash(seal)
        self.write("seals", seals)
        self.write("timestamps", [])
        published = self.folder / format.PUBLISHED
        redone = {"head": previous, "timestamps": format.digest([])}
        published.write_text(json.dumps(json.loads(published.read_text()) | redone))
        return self


def exported(slug, tmp_path, certificate=None):
    run("export_record", slug, tmp_path / "record")
    return Export(tmp_path / "record", certificate)


def setting(index, **fields):
    return lambda rows: rows[index]["body"].update(fields)
