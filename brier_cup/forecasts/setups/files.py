"""Reading a setup's file. Whatever is wrong is refused here, before any call."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys, roster
from brier_cup.forecasts.endpoints import Endpoint
from brier_cup.forecasts.setups import briefings, wording
from brier_cup.forecasts.setups.spec import Spec

LARGEST_FILE = 100_000
LONGEST_NAME = 150
PLACE = ("name", "base_url", "key_env")
KEYS = (*PLACE, *Spec.model_fields)

_ALWAYS_SEARCHES = re.compile(r"^perplexity/|-search-preview|deep-research")
_NOT_PARAMETERS = {
    **dict.fromkeys(("model", "models", "preset"), "a record is one model's, which `model` names"),
    **dict.fromkeys(("messages", "prompt"), "the words sent are those of `prompt`"),
    "stream": "replies are read whole",
    "n": "use `samples`, so that every call is kept",
    **dict.fromkeys(
        ("plugins", "tools", "web_search_options", "search_parameters", "enable_search"),
        'it could let the model look things up unlabelled. Use briefing = ["search"]',
    ),
    **dict.fromkeys(("api_key", "key", "authorization"), "they are published. Use `key_env`"),
}


@dataclass(frozen=True)
class SetupFile:
    source: str
    """Where it came from, as a refusal should print it."""
    name: str
    spec: Spec
    endpoint: Endpoint | None = None

    def refusal(self, key: str, cause: object) -> Refused:
        return _refusal(self.source, key, cause)


def _refusal(source: str, key: str, cause: object) -> Refused:
    return Refused(f"{source}: {key}: {str(cause).rstrip('.')}.")


def given(argument: str) -> SetupFile:
    """A file, or a bare OpenRouter slug."""
    path = Path(argument)
    if path.suffix == ".toml" or "/" not in argument or path.exists():
        return read(path)
    return _checked({"model": argument}, argument, argument)


def read(path: Path) -> SetupFile:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}.") from None
    return parse(data, source=str(path), name=path.stem)


def parse(data: bytes, *, source: str, name: str) -> SetupFile:
    """`name` is for a file that gives none."""
    if len(data) > LARGEST_FILE:
        raise Refused(f"{source}: a setup is at most {LARGEST_FILE:,} bytes.")
    try:
        said = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refused(f"{source}: TOML is UTF-8, and this is not. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Refused(f"{source}: this is not TOML: {error}.") from None
    return _checked(said, source, name)


def _checked(said: dict[str, Any], source: str, name: str) -> SetupFile:
    place = {key: said.pop(key, "") for key in PLACE}
    for key, value in place.items():
        if not isinstance(value, str):
            raise _refusal(source, key, "it should be text, in quotes")
    if isinstance(said.get("knows_until"), str):
        with suppress(ValueError):
            said["knows_until"] = date.fromisoformat(said["knows_until"])
    try:
        spec = Spec.model_validate(said)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _refusal(source, *_cause(first)) from None
    spec = spec.model_copy(update={"briefing": sorted(set(spec.briefing))})

    key = "name"
    try:
        name = place["name"] or name
        _check_name(name)
        key = "key_env"
        if place["key_env"]:
            keys.check_variable(place["key_env"])
            if not place["base_url"]:
                raise Refused("it needs `base_url`. OpenRouter's key is OPENROUTER_API_KEY")
        key = "model"
        endpoint = None
        if place["base_url"]:
            key = "base_url" if re.fullmatch("[ -~]+", spec.model) else key
            endpoint = Endpoint.given(place["base_url"], spec.model, place["key_env"])
        else:
            roster.check_slug(spec.model)
        key = "prompt"
        wording.check(spec)
    except (Refused, ValueError) as error:
        raise _refusal(source, key, error) from None
    file = SetupFile(source, name, spec, endpoint)
    _check_content(file)
    return file


def _cause(error: ErrorDetails) -> tuple[str, str]:
    key = ".".join(map(str, error["loc"][: 2 if error["loc"][0] == "parameters" else 1]))
    causes = {
        "extra_forbidden": f"there is no such key. The keys are {', '.join(KEYS)}",
        "missing": "it is missing",
        "date_type": "it should be a day, such as 2023-12-31",
        "list_type": 'it should be a list, such as ["form"]',
    }
    return key, causes.get(error["type"]) or re.sub(r"^(Input|String)", "it", error["msg"])


def _check_name(name: str) -> None:
    if not re.fullmatch(rf"(?=.{{1,{LONGEST_NAME}}}\Z)\w[\w.:+-]*(/\w[\w.:+-]*)*", name, re.ASCII):
        raise Refused(
            f"{name!r} cannot be a name. Give one of up to {LONGEST_NAME} letters, digits and "
            ". _ : + - /"
        )
    roster.check_slug(name.replace("+", "-"), on_openrouter=False)


def _check_content(file: SetupFile) -> None:
    spec = file.spec
    for name in spec.briefing:
        if name not in briefings.BRIEFINGS:
            known = ", ".join(sorted(briefings.BRIEFINGS))
            raise file.refusal("briefing", f"{name!r} is not one of {known}")
    for each in briefings.named(spec.briefing):
        if each.searches and file.endpoint:
            raise file.refusal("briefing", f"{each.name} is OpenRouter's, so drop `base_url`")
        if each.searches and spec.anonymous:
            raise file.refusal("briefing", f"an anonymous setup has no names to {each.name} for")
    labelled = any(each.searches for each in briefings.named(spec.briefing))
    if not (file.endpoint or labelled) and _ALWAYS_SEARCHES.search(spec.model):
        cause = 'it searches the web by itself, so it needs briefing = ["search"], and live play'
        raise file.refusal("model", cause)
    if spec.anonymous and not spec.briefing:
        raise file.refusal("anonymous", "the sides are known only by a briefing, and it has none")
    if spec.knows_until and not 1900 <= spec.knows_until.year <= 2200:
        raise file.refusal("knows_until", "it should be in the years 1900 to 2200")
    for key in spec.parameters:
        if key in KEYS and key not in _NOT_PARAMETERS:
            raise file.refusal(f"parameters.{key}", "it belongs above the line [parameters]")
        if reason := _NOT_PARAMETERS.get(key.lower()):
            raise file.refusal(f"parameters.{key}", f"it cannot be among them: {reason}")
    for key, value in spec.model_dump(mode="json").items():
        if "\\x00" in repr(value):
            raise file.refusal(key, "it holds a NUL character, which cannot be stored")
