"""A surface as lines of `kind subject: item item ...`, and what a later one lacks of it."""

import inspect

STARRED = {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}


def read(text):
    lines = (f"{line} ".partition(": ") for line in text.splitlines())
    return {subject: items.split() for subject, _, items in lines}


def written(surface):
    return "".join(
        " ".join([f"{subject}:", *items]) + "\n" for subject, items in sorted(surface.items())
    )


def _signature(item):
    """A stand-in that takes the same arguments."""
    parameters = item[item.index("(") + 1 : -1].replace("=", "=None")
    return inspect.signature(eval(f"lambda {parameters}: None"))


def _takes_old_calls(released, present):
    """Try the fewest arguments, all of them by name, and all of them by position."""
    if "(" not in present:
        return False
    old, new, kinds = _signature(released), _signature(present), inspect.Parameter
    given = [p for p in old.parameters.values() if p.kind not in STARRED]
    placed = [p.name for p in given if p.kind != kinds.KEYWORD_ONLY]
    starred = {p.kind for p in old.parameters.values()} & STARRED
    if not starred <= {p.kind for p in new.parameters.values()}:
        return False
    try:
        for passed in (given, [p for p in given if p.default is p.empty]):
            new.bind(
                *(p.name for p in passed if p.kind == kinds.POSITIONAL_ONLY),
                **{p.name: p.name for p in passed if p.kind != kinds.POSITIONAL_ONLY},
            )
        bound = new.bind(*placed, **{p.name: p.name for p in given if p.name not in placed})
    except TypeError:
        return False
    by_name = [p.name for p in given if p.kind == kinds.POSITIONAL_OR_KEYWORD]
    return all(to == name for to, name in bound.arguments.items() if name in by_name)


def missing(released, present):
    """Each released item that is gone, or that no longer takes its old arguments."""
    gone = []
    for subject, items in released.items():
        if subject not in present:
            gone.append(subject)
            continue
        now = {each.partition("(")[0]: each for each in present[subject]}
        for item in items:
            if (found := now.get(item.partition("(")[0])) is None:
                gone.append(f"{subject}: {item}")
            elif "(" in item and item != found and not _takes_old_calls(item, found):
                gone.append(f"{subject}: {item} is now {found}")
    return gone
