from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import transaction

from brier_cup.core.commands import CupCommand, add_format_options
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.core.text import printable
from brier_cup.forecasts import mending, roster, successors, tuning
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.endpoints import Endpoint, same_server
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.setups import files, seating

OFFER_COLUMNS = (
    *("lab", "slug", "reason", "successor", "listed_on"),
    *("usd_per_million", "successor_usd_per_million"),
)


class Command(CupCommand):
    help = "List the roster, or change who holds a lab's seat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, purpose: str, *arguments: str) -> ArgumentParser:
            own = actions.add_parser(name, help=purpose)
            for argument in arguments:
                own.add_argument(argument)
            return own

        add_format_options(action("list", "every model, active or retired"))
        add = action("add", "seat a model for a lab that has none", "slug")
        add.add_argument("--lab", required=True)
        action("retire", "empty a seat; the record stays", "slug")
        substitute = action("substitute", "hand a seat to another model", "old", "new")
        correct = action("correct", "respell a model that has never answered", "slug", "new")
        action("withdraw", "undo the seating of a model that has never answered", "slug")
        action("retry", "give a model its tries back, for the forecasts that it lacks", "slug")
        twin = action("twin", "seat a model's twin, which is shown the price", "slug")
        endpoint = action("endpoint", "correct where a model is called", "slug")
        seat = action("seat", "seat a setup, or update its address and key")
        seat.add_argument("file", type=Path)
        tune = action("tune", "set a model's token limit and reasoning effort", "slug")
        tune.add_argument("--max-tokens", type=int, metavar="N", help="reasoning included")
        tune.add_argument("--effort", metavar="LEVEL", help=", ".join(tuning.EFFORTS))
        tune.add_argument("--reset", action="store_true", help="defaults for what is not given")
        offers = action("successors", "offer each seat's likely successor")
        offers.add_argument("slugs", nargs="*", metavar="SLUG", help="only these seats")
        offers.add_argument("--approve", action="store_true", help="substitute them")
        add_format_options(offers)
        for each in (add, substitute, correct, endpoint):
            each.add_argument(
                "--unlisted", action="store_true", help="even if OpenRouter's catalogue lacks it"
            )
        for each in (substitute, endpoint):
            each.add_argument(
                "--openrouter", action="store_true", help="leave the endpoint for OpenRouter"
            )
        for each in (add, substitute, correct, twin):
            each.add_argument("--name", default="", help="the name that readers see")
        for each in (add, substitute, endpoint):
            each.add_argument(
                "--base-url", metavar="URL", help="an OpenAI-compatible endpoint, up to /v1"
            )
            each.add_argument("--model", metavar="NAME", help="its name there, if not the slug")
            each.add_argument("--key-env", metavar="VAR", help="the variable that holds its key")

    def handle(self, *_: Any, action: str, **options: Any) -> None:
        if action == "add":
            slug, endpoint = options["slug"], _given(options)
            with self.checking(slug, options, elsewhere=bool(endpoint)):
                entrant = roster.add(
                    slug, lab=options["lab"], name=options["name"], endpoint=endpoint
                )
            self.tell(entrant, f"now holds {entrant.lab}'s seat.")
        elif action == "retire":
            entrant = roster.retire(options["slug"])
            with_twin = ", and so is its twin" if entrant.twins.exists() else ""
            self.say(f"{entrant.slug} is retired{with_twin}. Its record stays.")
        elif action == "substitute":
            self.substitute(options)
        elif action == "correct":
            slug, new = options["slug"], options["new"]
            with self.checking(new, options, elsewhere=_is_on_endpoint(slug)):
                entrant = mending.correct(slug, new, name=options["name"])
            self.tell(entrant, f"is the slug of what was {slug}.")
        elif action == "withdraw":
            self.say(mending.told_withdrawn(options["slug"], mending.withdraw(options["slug"])))
        elif action == "retry":
            entrant = mending.retry(options["slug"])
            self.tell(entrant, "has its tries back. The next `predict` asks for what it lacks.")
        elif action == "twin":
            entrant = roster.twin(options["slug"], name=options["name"])
            self.tell(entrant, "is seated, and will be shown the price.")
        elif action == "endpoint":
            endpoint = _given(options) if options["openrouter"] else _corrected(options)
            with self.checking(options["slug"], options, elsewhere=bool(endpoint)):
                entrant = roster.move(options["slug"], endpoint)
            self.tell(entrant, f"is called as {entrant.model_name} at {entrant.place}.")
        elif action == "seat":
            entrant = seating.seat(files.read(options["file"]))
            self.tell(
                entrant, f"is seated, and is called as {entrant.model_name} at {entrant.place}."
            )
            if entrant.on_openrouter and Catalogue().lists(entrant.model_name) is False:
                self.say(f"OpenRouter's catalogue, as last read, lacks {entrant.model_name}.")
        elif action == "tune":
            self.tune(options)
        elif action == "successors":
            self.offer(options)
        else:
            as_data = options["json"]  # a program may need the whole address
            rows = [
                {
                    "slug": each.slug,
                    "name": each.name,
                    "lab": each.lab.name,
                    "status": "active" if each.active else "retired",
                    "sees": each.sees,
                    "endpoint": (each.called.base_url if as_data else each.called.shown_address)
                    or "OpenRouter",
                    "kind": each.kind,
                    "model": each.model_name,
                    "max_tokens": each.called.max_tokens,
                    "effort": each.called.effort or None,
                }
                for each in roster.models(twins=True)
            ]
            columns = ["slug", "name", "lab", "status", "sees", "endpoint"]
            self.show([*columns, "kind", "model", "max_tokens", "effort"], rows, options)

    def catalogue(self) -> Catalogue:
        return Catalogue.current(Report(progress=lambda line: self.stderr.write(printable(line))))

    @contextmanager
    def checking(self, slug: str, options: dict[str, Any], *, elsewhere: bool) -> Iterator[None]:
        """Undo a change that puts a slug on OpenRouter which its catalogue lacks."""
        catalogue = Catalogue()
        if not (elsewhere or options["unlisted"] or catalogue.lists(slug)):
            catalogue = self.catalogue()  # it may be newer than the stored copy
        with transaction.atomic():
            yield
            if not options["unlisted"] and roster.named(slug).on_openrouter:
                catalogue.check_lists(slug, "add --unlisted")

    def substitute(self, options: dict[str, Any]) -> None:
        old, new, leaves = options["old"], options["new"], options["openrouter"]
        endpoint = _given(
            options, beside=None if leaves else roster.models().filter(slug=old).first()
        )
        stays = _is_on_endpoint(old) and not leaves
        with self.checking(new, options, elsewhere=bool(endpoint) or stays):
            entrant = roster.substitute(
                old, new, name=options["name"], endpoint=endpoint, openrouter=leaves
            )
        self.tell(entrant, f"replaces {old} for {entrant.lab}.")
        if stays:
            self.say(f"It is called as {entrant.model_name} at {entrant.place}.")
        for twin in entrant.twins.filter(active=True):
            self.say(f"{twin.slug} replaces its twin.")

    def tune(self, options: dict[str, Any]) -> None:
        entrant = tuning.tunable(options["slug"])
        given = {key: options[key] for key in ("max_tokens", "effort") if options[key] is not None}
        if given and entrant.on_openrouter:
            self.catalogue()
        if given or options["reset"]:
            kept: dict[str, Any] = {"max_tokens": entrant.max_tokens, "effort": entrant.effort}
            if options["reset"]:
                kept = {"max_tokens": None, "effort": ""}
            entrant = tuning.tune(entrant.slug, **kept | given)
        self.say(f"{entrant.slug}. {tuning.described(entrant)}")

    def offer(self, options: dict[str, Any]) -> None:
        catalogue, slugs = self.catalogue(), options["slugs"]
        if not catalogue.listings():
            raise Refused("Successors come from OpenRouter's catalogue, which could not be read.")
        offers = successors.offers(catalogue, slugs)
        pairs = [(each.seat.slug, each.successor.slug) for each in offers if each.successor]
        if options["approve"] and (lacking := set(slugs) - dict(pairs).keys()):
            names = ", ".join(sorted(lacking))
            raise Refused(f"No successor is on offer for {names}, so nothing was changed.")
        done = successors.approve(pairs) if options["approve"] else []
        plain = not (options["json"] or options["csv"])
        if offers or not plain:
            self.show(OFFER_COLUMNS, [each.row for each in offers], options)
        if not plain:
            return
        for old, new in done:
            self.say(successors.told(old, new))
        for each in offers:
            if not each.successor:
                self.say(
                    f"{each.seat.slug} {successors.REASONS[each.reason]}, and its line has no "
                    f"later model. Choose one: brier-cup roster substitute {each.seat.slug} NEW"
                )
        if not offers:
            self.say("No likely successor is listed.")
        elif pairs and not done:
            self.say("Nothing was changed. Add --approve to seat these, or name the slugs to take.")

    def tell(self, entrant: Entrant, news: str) -> None:
        self.say(f"{entrant.slug} {news}")
        if obstacle := roster.obstacle(entrant):
            self.say(f"It cannot be asked while {obstacle}.")


def _is_on_endpoint(slug: str) -> bool:
    return roster.models().filter(slug=slug).exclude(base_url="").exists()


def _given(options: dict[str, Any], beside: Entrant | None = None) -> Endpoint | None:
    base_url, model, variable = (options[name] for name in ("base_url", "model", "key_env"))
    if options.get("openrouter") and (base_url or model or variable):
        raise Refused("--openrouter goes with none of --base-url, --model and --key-env.")
    return Endpoint.beside(beside, base_url or "", model or "", variable)


def _corrected(options: dict[str, Any]) -> Endpoint:
    """What is not given stays as it is, except that a key never follows to another server."""
    entrant, variable = roster.named(options["slug"]), options["key_env"]
    endpoint = Endpoint.given(
        options["base_url"] or entrant.base_url,
        options["model"] or "",
        entrant.key_variable if variable is None else variable,
    )
    if endpoint is None:
        raise Refused(f"{entrant.slug} is on OpenRouter. Give --base-url to move it.")
    moved = not same_server(endpoint.base_url, entrant.base_url)
    if moved and entrant.key_variable and variable is None:
        raise Refused(
            f"That is another server. Add --key-env {entrant.key_variable} to send it the same "
            "key, or --key-env '' to send none."
        )
    return endpoint
