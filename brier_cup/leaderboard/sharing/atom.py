"""The news as an Atom feed."""

from datetime import UTC, datetime

from django.contrib.syndication.views import Feed
from django.http import HttpRequest
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from brier_cup.leaderboard.drawings import NOT_XML
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import news, previews
from brier_cup.leaderboard.sharing.news import Entry
from brier_cup.leaderboard.sharing.table import Table


def _plain(text: str) -> str:
    return NOT_XML.sub(" ", text)


class Steady(Atom1Feed):
    def latest_post_date(self) -> datetime:
        """With no entry Django gives the time now, and the feed would seem always to change."""
        return super().latest_post_date() if self.items else datetime.fromtimestamp(0, UTC)


class News(Feed):  # type: ignore[type-arg]
    """Made for one request."""

    feed_type = Steady
    author_name = "Brier Cup"

    def __init__(self, request: HttpRequest, scope: Scope) -> None:
        self.scope, self.cautions = scope, previews.cautions(scope)
        self.demo = "(Demo) " * previews.is_demo(scope)
        self.title = _plain(f"{self.demo}Brier Cup: {scope.title}")
        self.subtitle = _plain(f"{previews.QUESTION} {Table.of(scope).preview.description}")
        self.link, self.feed_url = previews.address(reverse("home"), scope), request.get_full_path()
        self.feed_guid = news.urn(request.get_host(), request.get_full_path())

    def items(self) -> list[Entry]:
        return news.entries(self.scope)

    def item_title(self, item: Entry) -> str:
        return _plain(self.demo + item.title)

    def item_description(self, item: Entry) -> str:
        """Readers take this for HTML."""
        return escape(_plain(" ".join((item.text, *self.cautions, self.scope.credit)).rstrip()))

    def item_link(self, item: Entry) -> str:
        return item.path

    def item_guid(self, item: Entry) -> str:
        return item.id

    def item_categories(self, item: Entry) -> list[str]:
        return [item.kind]

    def item_pubdate(self, item: Entry) -> datetime:
        return item.published

    def item_updateddate(self, item: Entry) -> datetime:
        return item.updated
