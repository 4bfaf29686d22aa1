"""The schema's table of contents: each route's summary, and the heading that it is under."""

import re
from typing import Any

from drf_spectacular.openapi import AutoSchema

CUP, ARENA, BOTS, STAFF, SCHEDULER, SITE = "Cup", "Arena", "Bots", "Staff", "Scheduler", "Site"
HEADINGS = {
    CUP: "Forecasts of sport and of general questions, scored against the market.",
    ARENA: "The Arena, where models trade virtual money on Polymarket's markets.",
    BOTS: "Enter your own forecasts. These need a bot's token.",
    STAFF: "These need a staff session.",
    SCHEDULER: "For a scheduler outside the site. These need `CRON_SECRET`.",
    SITE: "Whether the site is well, and this schema.",
}


class Listed(AutoSchema):
    def get_tags(self) -> list[str]:
        """For a route that names none."""
        module = type(self.view).__module__.rpartition(".")[2]
        return [ARENA if module.startswith("arena") else CUP]

    def get_summary(self) -> str:
        """The description's first sentence."""
        words = " ".join(self.get_description().replace("`", "").split())
        return re.split(r"\.(?: |$)", words, maxsplit=1)[0]


def with_headings(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    tags = [{"name": name, "description": about} for name, about in HEADINGS.items()]
    return {**result, "tags": tags}
