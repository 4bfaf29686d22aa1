"""The tags in a page's head that feed readers and link previews look for."""

from hashlib import blake2b
from typing import Any

from django import template
from django.urls import reverse

from brier_cup.leaderboard.sharing import drawing, previews
from brier_cup.leaderboard.sharing.previews import Preview, address

register = template.Library()


def _preview(page: str, context: template.Context) -> Preview | None:
    """From what the page has worked out already."""
    scope = context["scope"]
    if page == "home":
        return previews.of_home(scope, context["headline"], context["standings"])
    if page == "match":
        return previews.of_match(scope, context["match"])
    if page == "question":
        return previews.of_question(scope, context["question"])
    if page in ("model", "lab"):
        return previews.of_entrant(scope, context["row"], by_lab=page == "lab")
    return None


@register.inclusion_tag("leaderboard/sharing/head.html", takes_context=True)
def sharing_tags(context: template.Context) -> dict[str, Any]:
    if not (scope := context.get("scope")):  # an error page has none, and maybe no sound host
        return {"feed": reverse("feed")}
    request, tags = context["request"], {"feed": address(reverse("feed"), scope)}
    route = request.resolver_match
    # The pages that `serve` rehearses as it starts have no route, and no host to link to.
    if not (route and (preview := _preview(route.url_name, context))):
        return tags
    picture = address(reverse(f"{route.url_name}-picture", kwargs=route.kwargs), scope)
    # Other sites keep a picture by its address, so new figures need a new one.
    edition = blake2b(repr(preview).encode(), digest_size=4).hexdigest()
    return {
        **tags,
        "preview": preview,
        "url": request.build_absolute_uri(),
        "picture": request.build_absolute_uri(f"{picture}&v={edition}"),
        "size": (drawing.WIDTH, drawing.HEIGHT),
        "demo": previews.is_demo(scope),
    }
