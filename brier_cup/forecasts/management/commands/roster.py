from argparse import ArgumentParser
from typing import Any

from brier_cup.core.commands import CupCommand, add_format_options
from brier_cup.core.errors import Refused
from brier_cup.forecasts import roster
from brier_cup.forecasts.endpoints import Endpoint, same_server
from brier_cup.forecasts.models import Entrant


class Command(CupCommand):
    help = "List the roster, or change who holds a lab's seat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_format_options(actions.add_parser("list", help="every model, active or retired"))
        add = actions.add_parser("add", help="seat a model for a lab that has none")
        add.add_argument("slug")
        add.add_argument("--lab", required=True)
        actions.add_parser("retire", help="empty a seat; the record stays").add_argument("slug")
        substitute = actions.add_parser("substitute", help="hand a seat to another model")
        substitute.add_argument("old")
        substitute.add_argument("new")
        twin = actions.add_parser("twin", help="seat a model's twin, which is shown the price")
        twin.add_argument("slug")
        endpoint = actions.add_parser("endpoint", help="correct where a model is called")
        endpoint.add_argument("slug")
        for each in (add, substitute, twin):
            each.add_argument("--name", default="", help="the name that readers see")
        for each in (add, substitute, endpoint):
            each.add_argument(
                "--base-url", metavar="URL", help="an OpenAI-compatible endpoint, up to /v1"
            )
            each.add_argument("--model", metavar="NAME", help="its name there, if not the slug")
            each.add_argument("--key-env", metavar="VAR", help="the variable that holds its key")

    def handle(self, *_: Any, action: str, **options: Any) -> None:
        if action == "add":
            entrant = roster.add(
                options["slug"], lab=options["lab"], name=options["name"], endpoint=_given(options)
            )
            self.tell(entrant, f"now holds {entrant.lab}'s seat.")
        elif action == "retire":
            entrant = roster.retire(options["slug"])
            with_twin = ", and so is its twin" if entrant.twins.exists() else ""
            self.say(f"{entrant.slug} is retired{with_twin}. Its record stays.")
        elif action == "substitute":
            entrant = roster.substitute(
                options["old"], options["new"], name=options["name"], endpoint=_given(options)
            )
            self.tell(entrant, f"replaces {options['old']} for {entrant.lab}.")
            for twin in entrant.twins.filter(active=True):
                self.say(f"{twin.slug} replaces its twin.")
        elif action == "twin":
            entrant = roster.twin(options["slug"], name=options["name"])
            self.tell(entrant, "is seated, and will be shown the price.")
        elif action == "endpoint":
            entrant = roster.move(options["slug"], _corrected(options))
            self.tell(entrant, f"is called as {entrant.endpoint_model} at {entrant.base_url}.")
        else:
            rows = [
                {
                    "slug": each.slug,
                    "name": each.name,
                    "lab": each.lab.name,
                    "status": "active" if each.active else "retired",
                    "sees": each.sees,
                    "endpoint": each.called.base_url or "OpenRouter",
                }
                for each in roster.models(twins=True)
            ]
            self.show(["slug", "name", "lab", "status", "sees", "endpoint"], rows, options)

    def tell(self, entrant: Entrant, news: str) -> None:
        self.say(f"{entrant.slug} {news}")
        if obstacle := roster.obstacle(entrant):
            self.say(f"It cannot be asked while {obstacle}.")


def _given(options: dict[str, Any]) -> Endpoint | None:
    return Endpoint.given(*(options[name] or "" for name in ("base_url", "model", "key_env")))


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
