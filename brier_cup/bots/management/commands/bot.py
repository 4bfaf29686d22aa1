from argparse import ArgumentParser
from typing import Any

from brier_cup.bots import registry
from brier_cup.core.commands import CupCommand, add_format_options

ACTIONS = {
    "add": "let a bot play, and print its token",
    "token": "print a new token, which ends the old one",
    "revoke": "end its token; the questions that it then misses count as skipped",
    "retire": "end its token and its run; the record stays",
}


class Command(CupCommand):
    help = "List the outside bots, or issue and revoke their tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_format_options(actions.add_parser("list", help="every bot, playing or retired"))
        for action, about in ACTIONS.items():
            actions.add_parser(action, help=about).add_argument("name")

    def handle(self, *_: Any, action: str, name: str = "", **options: Any) -> None:
        if action in ("add", "token"):
            bot, token = registry.add(name) if action == "add" else registry.reissue(name)
            # Standard output is the token alone, for TOKEN=$(brier-cup bot add NAME).
            self.stderr.write(f"{bot.slug} has a new token. It is shown only this once.", str)
            self.say(token)
        elif action == "revoke":
            self.say(f"{registry.revoke(name).slug} has no token now.")
        elif action == "retire":
            self.say(f"{registry.retire(name).slug} is retired. Its record stays.")
        else:
            rows = [
                {
                    "slug": each.slug,
                    "name": each.entrant.name,
                    "status": each.status,
                    "token_issued_at": each.token_issued_at,
                    "last_seen": each.minute_began_at,
                }
                for each in registry.bots()
            ]
            self.show(["slug", "name", "status", "token_issued_at", "last_seen"], rows, options)
