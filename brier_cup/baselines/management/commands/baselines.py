from argparse import ArgumentParser
from typing import Any

from brier_cup.baselines import entrants
from brier_cup.core.commands import CupCommand, add_format_options


class Command(CupCommand):
    help = "List the baselines, or retire or seat one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_format_options(actions.add_parser("list", help="every baseline, seated or not"))
        actions.add_parser("seat", help="have one forecast again").add_argument("slug")
        actions.add_parser("retire", help="stop one; its record stays").add_argument("slug")

    def handle(self, *_: Any, action: str, **options: Any) -> None:
        if action == "seat":
            self.say(f"{entrants.seat(options['slug']).slug} is seated.")
        elif action == "retire":
            self.say(f"{entrants.retire(options['slug']).slug} is retired. Its record stays.")
        else:
            status = {each.slug: "active" if each.active else "retired" for each in entrants.live()}
            rows = [
                {"slug": slug, "name": name, "status": status.get(slug, "never seated")}
                for slug, name in entrants.NAMES.items()
            ]
            self.show(["slug", "name", "status"], rows, options)
