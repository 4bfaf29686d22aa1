"""Telling the operator's webhook of what needs a person."""


def watch() -> str:
    return "No webhook is set."
