"""The manual's links lead somewhere, and its examples use flags that exist."""

import re
import shlex
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

ROOT = Path(__file__).parent.parent
PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r'<a id="([\w-]+)">', prose(path)))


def links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name if name else page), anchor


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_every_link_and_anchor_holds(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_contents_list_every_page():
    contents = ROOT / "docs" / "README.md"
    assert set(PAGES) - {target for target, _ in links(contents)} == {contents}


def examples():
    for page in (ROOT / "README.md", *PAGES):
        text = page.read_text(encoding="utf-8").replace("\\\n", "")
        for block in re.findall(r"```.*?```", text, re.DOTALL):
            for line in re.findall(r"(?:^| |bin/)brier-cup ([a-z][^&|)`\n]*)", block, re.MULTILINE):
                unranged = re.sub(r"\{(\d+)\.\.\d+\}", r"\1", line)  # the shell expands {08..12}
                yield shlex.split(unranged, comments=True)


def test_every_example_command_parses():
    found = list(examples())
    assert len(found) > 50
    for name, *arguments in found:
        command = load_command_class(get_commands()[name], name)
        command.create_parser("brier-cup", name).parse_args(arguments)
