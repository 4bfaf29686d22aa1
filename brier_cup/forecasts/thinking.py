"""Cutting a model's thinking out of its reply, so that no draft is taken for its answer."""

import re

_NAME = r"(?:\w{1,20}:)?(?:think|thought|reasoning|reflection|scratchpad)\w{0,20}"
_OPENS = (
    rf"<\|?{_NAME}\|?(?: [^<>]{{0,200}})?>",
    r"\[think\]",  # no other word, since [Reasoning] can be a mere heading
    "◁think▷",
    r"<\|(?:begin_of_thought|start_thinking|inner_prefix)\|>",
    r"<\|channel\|?>(?:analysis|thought)",
)
_CLOSES = (
    rf"<\|?/{_NAME}\|?>",
    rf"\[/{_NAME}\]",
    "◁/think▷",
    r"<\|(?:end_of_thought|end_thinking|inner_suffix)\|>",
    r"<\|channel\|>final(?:<\|message\|>)?|<channel\|>",
)
# Every repeat is bounded, so a search is linear in the reply's length.
_TAG = re.compile(
    rf"(?=[<\[◁])(?:(?P<opens>{'|'.join(_OPENS)})|{'|'.join(_CLOSES)})", re.IGNORECASE
)


def without_thinking(content: str) -> str:
    """The last stretch outside any thinking. What came before a rethink is a draft too."""
    said, start, thinking = "", 0, False
    for tag in _TAG.finditer(content):
        if not tag["opens"]:
            if not thinking:  # the template opened it, so all before it was thinking
                said = ""
            start, thinking = tag.end(), False
        elif not thinking:
            said, thinking = content[start : tag.start()].strip() or said, True
    return said if thinking else content[start:].strip() or said
