"""Outside text, made to stay text in each of a report's formats."""

import json
import re

from brier_cup.core.text import printable

_LATEX = {
    **{each: "\\" + each for each in "#$%&_"},
    # BibTeX counts braces even behind a backslash.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    # A row that starts with one of these would be read as an argument of the `\\` before it.
    **{each: f"{{{each}}}" for each in "[]*"},
}


def line(text: str) -> str:
    """YAML also refuses the two non-characters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", " ".join(printable(text).split()))


def markdown(text: str) -> str:
    """For within a line or a table's cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", line(text))


def paragraph(text: str) -> str:
    """`markdown`, for the start of a line, where a dash or a number would begin a list."""
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)])", r"\1\\\2", markdown(text))


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def latex(text: str) -> str:
    return line(text).translate(str.maketrans(_LATEX))


def yaml(text: str) -> str:
    return json.dumps(line(text), ensure_ascii=False)
