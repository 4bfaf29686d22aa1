from typing import Any

from django import forms

from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.backoffice.generics import ModelForm
from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys, roster, tuning
from brier_cup.forecasts.endpoints import LONGEST_ADDRESS, Endpoint, same_server
from brier_cup.forecasts.models import Entrant

CHECK = ("check_roster",)
SLUG_HELP = (
    "As OpenRouter has it, such as x-ai/grok-4.7, which a job then checks. "
    "With a base URL, a name of your choice, such as llama3.2:3b."
)


def _text(label: str, help_text: str, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=roster.LONGEST_NAME
    )


def _display_name() -> forms.CharField:
    return _text("Display name", "Optional. By default it is taken from the slug.", required=False)


def is_seated(subject: Entrant) -> bool:
    # An imported entrant may share its slug with a model on the roster.
    return subject.active and subject.kind == Entrant.Kind.MODEL


def slug_is_fixed(entrant: Entrant) -> bool:
    record = (entrant.forecasts, entrant.calls, entrant.agents, entrant.twins)
    return entrant.kind != Entrant.Kind.MODEL or any(each.exists() for each in record)


def check_may_bring_back(user: Any, seated: Entrant, permission: str) -> None:
    """Adding a retired name changes a record that exists. A refusal undoes the seating."""
    if seated.roster_changes.count() > 1 and not user.has_perm(permission):
        raise Refused(
            f"{seated.slug} is retired. To bring it back, your account needs the permission "
            f"{permission.partition('.')[2]}."
        )


class AtEndpoint(Operation):
    field_order = ("slug", "lab", "name")

    base_url = forms.CharField(
        label="Base URL",
        help_text="Of an OpenAI-compatible endpoint, up to /v1. Without one, OpenRouter is called.",
        required=False,
        max_length=LONGEST_ADDRESS,
    )
    model = _text("Model", "Its name at that endpoint, if that is not the slug.", required=False)
    key_variable = _text(
        "Key variable",
        f"The name of the variable that holds its key, which starts with {keys.ADMIN_PREFIX}. "
        "Never the key itself.",
        required=False,
    )

    def endpoint(self) -> Endpoint | None:
        data = self.cleaned_data
        endpoint = Endpoint.given(data["base_url"], data["model"], data["key_variable"])
        check_key_may_go(endpoint)
        return endpoint


def check_key_may_go(endpoint: Endpoint | None) -> None:
    if not (endpoint and endpoint.key_variable):
        return
    variable = endpoint.key_variable
    known = Entrant.objects.filter(key_variable=variable).values_list("base_url", flat=True)
    if any(same_server(endpoint.base_url, each) for each in known):
        return
    if known:
        raise Refused(f"{variable} belongs to another server. Move it with `brier-cup roster`.")
    if not variable.startswith(keys.ADMIN_PREFIX):
        raise Refused(
            f"Here a key variable must start with {keys.ADMIN_PREFIX}. "
            "`brier-cup roster` can name others."
        )


class Seating(AtEndpoint):
    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        if Entrant.objects.filter(slug=slug, kind=Entrant.Kind.REFERENCE).exists():
            raise forms.ValidationError(f"{slug!r} is a reference agent, which takes no seat.")
        return slug


class AddEntrant(Seating):
    label = "Add to the roster"
    explanation = "Each lab has one seat. A retired slug comes back to its own record."

    slug = _text("Slug", SLUG_HELP)
    lab = _text("Lab", "A new lab, or one whose seat is empty.")
    name = _display_name()

    def perform(self) -> Done:
        data = self.cleaned_data
        entrant = roster.add(
            data["slug"], lab=data["lab"], name=data["name"], endpoint=self.endpoint()
        )
        check_may_bring_back(self.user, entrant, "forecasts.change_entrant")
        return Done(entrant, f"Added {entrant.slug} for {entrant.lab}.", CHECK)


class Substitute(Seating):
    path, label = "substitute", "Substitute"
    explanation = (
        "The new model takes this lab's seat, under a record of its own. "
        "The old model is retired and keeps its record. If it has a twin, the new model gets one."
    )
    permissions = ("forecasts.add_entrant", "forecasts.change_entrant")
    applies_to = staticmethod(is_seated)

    slug = _text("New slug", SLUG_HELP)
    name = _display_name()

    def perform(self) -> Done:
        old, data = self.subject.slug, self.cleaned_data
        new = roster.substitute(old, data["slug"], name=data["name"], endpoint=self.endpoint())
        return Done(new, f"Substituted {new.slug} for {old}. Both records are kept.", CHECK)


class Move(AtEndpoint):
    path, label = "endpoint", "Change endpoint"
    explanation = "For the same model at a new address. Another model needs a substitution."
    permissions = ("forecasts.change_entrant",)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        self.fields["base_url"].help_text = "Up to /v1."
        self.initial = {
            "base_url": subject.base_url,
            "model": subject.endpoint_model,
            "key_variable": subject.key_variable,
        }

    @staticmethod
    def applies_to(subject: Entrant) -> bool:
        return subject.kind == Entrant.Kind.MODEL and bool(subject.base_url)

    def perform(self) -> Done:
        endpoint = self.endpoint()
        if endpoint is None:
            raise Refused("A base URL is needed. To go through OpenRouter, substitute the model.")
        entrant = roster.move(self.subject.slug, endpoint)
        return Done(entrant, f"The model {entrant.slug} is now called at {entrant.shown_address}.")


class Tune(Operation):
    path, label = "tune", "Tune"
    explanation = (
        "For later calls to this model and its twin. It keeps its record, and each call stores "
        "what was sent. Empty both fields to go back to the defaults."
    )
    permissions = ("forecasts.change_entrant",)
    applies_to = staticmethod(is_seated)

    max_tokens = forms.IntegerField(label="Token limit", required=False)
    effort = forms.CharField(label="Reasoning effort", required=False, widget=forms.Select)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        self.initial = {"max_tokens": subject.max_tokens, "effort": subject.effort}
        listing = tuning.listing_of(subject)
        most = f" It can write {listing.most_tokens:,}." if listing and listing.most_tokens else ""
        self.fields["max_tokens"].help_text = (
            f"For one reply, reasoning included. The default is {tuning.usual_tokens(listing):,}."
            f"{most}"
        )
        # One that the catalogue has since dropped is still what is set.
        efforts = dict.fromkeys(filter(None, (*tuning.efforts(listing), subject.effort)))
        self.fields["effort"].widget.choices = [
            ("", f"Default: {tuning.usual_effort(listing)}"),
            *((each, each) for each in efforts),
        ]

    def perform(self) -> Done:
        entrant = tuning.tune(self.subject.slug, **self.cleaned_data)
        return Done(entrant, f"Tuned {entrant.slug}. {tuning.described(entrant)}")


class SeatTwin(Operation):
    path, label = "twin", "Seat a twin"
    explanation = (
        "The same model also forecasts each Cup match with the current odds in its prompt, under "
        "a record of its own. That is one more call for each match."
    )
    permissions = ("forecasts.add_entrant",)

    name = _text("Display name", "Optional. By default it is the model's, + price.", required=False)

    @staticmethod
    def applies_to(subject: Entrant) -> bool:
        return is_seated(subject) and not any(twin.active for twin in subject.twins.all())

    def perform(self) -> Done:
        twin = roster.twin(self.subject.slug, name=self.cleaned_data["name"])
        check_may_bring_back(self.user, twin, "forecasts.change_entrant")
        return Done(twin, f"Seated {twin.slug}, which is shown the price.")


class Retire(Operation):
    path, label = "retire", "Retire"
    explanation = (
        "It is asked no more, and its lab's seat is left empty. Its record stays. "
        "A model's twin is retired with it."
    )
    permissions = ("forecasts.change_entrant",)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        if subject.kind == Entrant.Kind.SETUP:
            self.explanation = "It is asked no more, until it is seated again. Its record stays."

    @staticmethod
    def applies_to(subject: Entrant) -> bool:
        kinds = Entrant.Kind.MODEL, Entrant.Kind.TWIN, Entrant.Kind.SETUP
        return subject.active and subject.kind in kinds

    def perform(self) -> Done:
        entrant = roster.retire(self.subject.slug)
        return Done(entrant, f"Retired {entrant.slug}. Its record stays.", CHECK)


class EntrantForm(ModelForm):
    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        try:
            roster.check_slug(slug, on_openrouter=self.instance.on_openrouter)
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if Entrant.objects.filter(slug=slug, archive=None).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"{slug!r} already has a record of its own.")
        return slug

    def clean(self) -> None:
        super().clean()
        # The model may have been asked since the page was opened.
        slug = self.instance.slug
        if "slug" not in self.fields and self.data.get("slug", slug) != slug:
            if self.instance.setup:
                raise forms.ValidationError(
                    "A setup keeps its slug. Use its file under a new name."
                )
            raise forms.ValidationError("This slug can no longer be edited. Substitute it instead.")
