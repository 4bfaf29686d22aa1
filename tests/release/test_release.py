"""What a release stored still opens with the same figures, and what it offered is still there."""

import gzip
import json
import shutil
from functools import cache

import pytest

from brier_cup.sealed.verify import verify
from tests.release import snapshot
from tests.release.running import HERE, ROOT, open_backup
from tests.support.helpers import SHARED

pytestmark = pytest.mark.slow

OWN = sorted(each.parent for each in HERE.glob("*/surface.txt"))
SAMPLES = sorted(each.parent for each in SHARED.glob("released/*/backup.sqlite3.gz"))
NO_SAMPLES = pytest.param(None, marks=pytest.mark.skip(reason="needs ../shared/data/released"))


def unpack(release, folder):
    """The project's own archive and a shared sample, into the same layout."""
    for file in release.iterdir():
        if file.name == "stored.tar.xz":
            shutil.unpack_archive(file, folder)
        elif file.suffix == ".zip":
            shutil.unpack_archive(file, folder / file.stem)
        elif file.suffix == ".gz":
            (folder / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
        else:
            shutil.copy(file, folder)


def reopen(release, folder, tree=ROOT):
    unpack(release, folder)
    expected = json.loads((folder / "expected.json").read_text())
    asked = {name: list(each) for name, each in expected.items()}
    asked["exports"] = [each.name.removeprefix("export-") for each in folder.glob("export-*")]
    if release in OWN:
        asked["surface"] = snapshot.read((release / "surface.txt").read_text())
    return folder, expected, asked, open_backup(folder / "backup.sqlite3", asked, folder, tree)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    return cache(lambda release: reopen(release, tmp_path_factory.mktemp("release")))


def differences(old, new, path=""):
    """New fields are welcome. A logarithm's last digits depend on the platform."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from differences(value, new.get(name, "gone"), f"{path}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif new != (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old):
        yield f"{path} was {old!r:.200}, and is {new!r:.200}"


def named(release):
    return release and f"{'own' if release in OWN else 'shared'}-{release.name}"


@pytest.mark.parametrize("release", [*OWN, *(SAMPLES or [NO_SAMPLES])], ids=named)
def test_a_released_backup_and_its_exports_open_with_the_same_figures(opened, release):
    folder, expected, asked, shown = opened(release)
    assert list(differences(expected["reports"], shown["reports"])) == []
    assert snapshot.missing(expected["api_fields"], shown["api_fields"]) == []

    assert len(asked["exports"]) == 4
    trusted = [folder / "tsa-root.pem"]
    for slug in asked["exports"]:
        head = verify(folder / f"export-{slug}", trusted)
        verify(folder / "exports" / slug, trusted, extends=head.hash)


@pytest.mark.parametrize("release", OWN, ids=named)
def test_nothing_that_a_release_offered_has_gone(opened, release):
    _, _, asked, shown = opened(release)
    gone = snapshot.missing(asked["surface"], shown["surface"])
    assert not gone, "\n".join(gone)


BREAKS = {
    "command settle": ("settlement/management/commands/settle.py", None, None),
    "command verify_record: --extends": ("sealed/command.py", '"--extends"', '"--from"'),
    "route /about": ("leaderboard/pages/urls.py", '"about/"', '"who/"'),
    "setting: BACKUPS_KEPT": ("config/settings/__init__.py", '("BACKUPS_KEPT"', '("KEPT"'),
    "csv cohorts: realised": ("leaderboard/management/commands/cohorts.py", '"realised", ', ""),
    "name brier_cup.sealed.timestamps: SHA256": ("sealed/timestamps.py", "SHA256", "_SHA256"),
    "name brier_cup.sealed.failure: Place.line": ("sealed/failure.py", "line", "row"),
    "name brier_cup.maths.odds: from_american(price)": ("maths/odds.py", "price", "quote"),
    "api GET /api/matches": ("leaderboard/api/urls.py", 'route("matches", ', 'route("games", '),
}


def test_the_check_notices_each_kind_of_loss(tmp_path):
    package = tmp_path / "source" / "brier_cup"
    shutil.copytree(ROOT / "brier_cup", package)
    for name, old, new in BREAKS.values():
        if old is None:
            (package / name).unlink()
        else:
            (package / name).write_text((package / name).read_text().replace(old, new))
    _, expected, asked, shown = reopen(OWN[0], tmp_path, package.parent)
    gone = snapshot.missing(asked["surface"], shown["surface"])
    assert set(BREAKS) <= {each.partition(" is now ")[0] for each in gone}
    assert "/api/matches: .results.home" in snapshot.missing(
        expected["api_fields"], shown["api_fields"]
    )


def test_a_changed_figure_is_a_difference_and_a_new_field_is_not():
    old = [{"brier": 0.5, "n": 3, "line": None}]
    assert not list(differences(old, [old[0] | {"brier": 0.5 + 1e-15, "new": 1}]))
    for new in ([old[0] | {"brier": 0.5001}], [old[0] | {"n": 4}], [{"brier": 0.5, "n": 3}], []):
        assert len(list(differences(old, new))) == 1


@pytest.mark.parametrize(
    ("now", "works"),
    [
        ("f(a,b=,c=,*,k=,more=)", True),
        ("f(a=,b=,k=)", True),
        ("f(a,b=,**rest)", True),
        ("f(a,*,b=,k=)", False),
        ("f(a,c=,b=,*,k=)", False),
        ("f(a,b,*,k=)", False),
        ("f(x,b=,*,k=)", False),
        ("f(a,b=,*,k=,needed)", False),
        ("f(a,b=)", False),
        ("f", False),
    ],
)
def test_a_function_must_take_its_old_calls(now, works):
    assert (not snapshot.missing({"name m": ["f(a,b=,*,k=)"]}, {"name m": [now]})) == works
