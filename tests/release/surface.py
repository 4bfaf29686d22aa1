"""What programs can rely on, as pairs of a subject and its items.

It describes whichever `brier_cup` is on the path, so it imports nothing that a release may lack.
"""

import argparse
import ast
import inspect
import re
from functools import cached_property, reduce
from importlib import import_module
from pathlib import Path

from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver
from drf_spectacular.generators import SchemaGenerator

import brier_cup

PACKAGE = Path(brier_cup.__file__).parent
NOT_OFFERED = re.compile(
    r"brier_cup\.(demo|\w+\.migrations"
    # The plumbing of `serve`: processes, pools, caching and compression.
    r"|core\.(serving|supervisor|part|lanes|memory|changes|arrivals)"
    r"|config\.(web_process|web_worker|jobs_process)|leaderboard\.(caching|compression))\b"
)


def commands():
    def described(subject, parser):
        items, place = [], 0
        for action in parser._actions:
            place += not action.option_strings
            for name in action.option_strings or [f"#{place}"]:
                items += [name, *(f"{name}={choice}" for choice in action.choices or ())]
            if isinstance(action, argparse._SubParsersAction):
                for name, each in action.choices.items():
                    yield from described(f"{subject} {name}", each)
        yield subject, [each for each in items if each.partition("=")[0] not in djangos]

    djangos = load_command_class("django.core", "diffsettings").create_parser("", "")
    djangos = set(djangos._option_string_actions) - {"--all", "--default", "--output"}
    for name, app in get_commands().items():
        if app.startswith("brier_cup."):
            parser = load_command_class(app, name).create_parser("", name)
            yield from described(f"command {name}", parser)
    alone = argparse.ArgumentParser()
    import_module("brier_cup.sealed.command").add_arguments(alone)
    yield from described("command python -m brier_cup.sealed", alone)


def routes():
    found = {}
    for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        route = re.sub(r"<[^>]*>", "*", simplify_regex(pattern))
        found.setdefault(f"route /{route.split('/')[1]}", set()).add(route)
    return ((subject, sorted(each)) for subject, each in found.items())


def api():
    """Each operation's parameters, and its bodies' fields, by the site's own OpenAPI schema."""
    schema = SchemaGenerator().get_schema(public=True)

    def fields(node, path, within=()):
        if (shape := node.get("$ref")) and shape not in within:
            named = schema["components"]["schemas"][shape.rpartition("/")[2]]
            yield from fields(named, path, (*within, shape))
        parts = [each for how in ("allOf", "oneOf", "anyOf") for each in node.get(how, ())]
        for part in (*parts, node.get("items"), node.get("additionalProperties")):
            if isinstance(part, dict):
                yield from fields(part, path, within)
        for name, part in node.get("properties", {}).items():
            yield path, name
            yield from fields(part, f"{path}.{name}", within)

    for route, operations in schema["paths"].items():
        for method, operation in operations.items():
            subject = f"api {method.upper()} {re.sub(r'{[^}]*}', '*', route)}"
            parameters = operation.get("parameters", ())
            found = {subject: {f"?{each['name']}" for each in parameters if each["in"] == "query"}}
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for status, body in bodies.items():
                content = body.get("content", {}).get("application/json", {})
                for path, name in fields(content.get("schema", {}), f"{subject} {status}"):
                    found.setdefault(path, set()).add(name)
            yield from ((path, sorted(names)) for path, names in found.items())


def settings():
    reads = re.compile(r'\b(?:env|environment)\.\w+\(\s*"([A-Z][A-Z_0-9]+)"')
    found = {name for file in PACKAGE.rglob("*.py") for name in reads.findall(file.read_text())}
    yield "setting", sorted(found)


def _defined(body, *, imports=False):
    for node in body:
        match node:
            case ast.ClassDef(name=name):
                yield name
                yield from (f"{name}.{each}" for each in _defined(node.body))
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name
            case ast.Assign() | ast.AnnAssign():
                for each in getattr(node, "targets", None) or [node.target]:
                    stored = (n for n in ast.walk(each) if isinstance(n, ast.Name))
                    yield from (n.id for n in stored if isinstance(n.ctx, ast.Store))
            case ast.ImportFrom(module=module) if imports and module.startswith("brier_cup"):
                yield from (each.asname or each.name for each in node.names if each.name != "*")
            case ast.If() | ast.Try() | ast.With():
                yield from _defined(node.body + getattr(node, "orelse", []))


def public_names():
    """By module, what it defines. A package offers what it imports, too."""
    for file in sorted(PACKAGE.rglob("*.py")):
        module = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        if not NOT_OFFERED.match(module):
            defined = _defined(ast.parse(file.read_text()).body, imports=file.stem == "__init__")
            names = {
                name for name in defined if not re.search(r"(^|\.)(_(?!_version__)|Meta\b)", name)
            }
            yield module.removesuffix(".__init__"), sorted(names)


def name_item(module, dotted):
    """Such as `Class.method(self,needed,optional=,*,keyword=)`, or None if it is not there."""
    *owners, name = dotted.split(".")
    try:
        owner = reduce(getattr, owners, module)
    except AttributeError:
        return None
    if inspect.getattr_static(owner, name, dotted) is dotted and not hasattr(owner, name):
        declared = (vars(each).get("__annotations__", ()) for each in getattr(owner, "__mro__", ()))
        return dotted if any(name in each for each in declared) else None
    value = inspect.getattr_static(owner, name, None)
    if not isinstance(value, cached_property | property):
        value = getattr(owner, name, None)
    ours = str(getattr(value, "__module__", "")).startswith("brier_cup")
    # A shape describes the API's JSON and is never called, so a new field is no needed argument.
    is_shape = inspect.isclass(value) and any(each.__name__ == "Shape" for each in value.__mro__)
    if is_shape or not (ours and callable(value)):
        return dotted
    try:
        signature = inspect.signature(value)
    except ValueError:  # a built-in's constructor
        return dotted
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in signature.parameters.values()
    ]
    return dotted + str(inspect.Signature(bare)).replace("=0", "=").replace(" ", "")


def names(wanted):
    """Looked up, not listed, so that a name which has moved or is inherited still counts."""
    for path, listed in wanted:
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            continue
        yield f"name {path}", list(filter(None, (name_item(module, each) for each in listed)))
