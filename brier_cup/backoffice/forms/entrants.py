from copy import deepcopy
from typing import Any

from django import forms

from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.backoffice.generics import ModelForm
from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys, roster, tuning
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.endpoints import LONGEST_ADDRESS, Endpoint, same_server
from brier_cup.forecasts.models import Entrant
from brier_cup.monitoring.failing import failing

CHECK = ("check_roster",)
SLUG_HELP = (
    "As OpenRouter has it, such as x-ai/grok-4.7, which is checked against its catalogue. "
    "With a base URL, a name of your choice, such as llama3.2:3b."
)


def _text(label: str, help_text: str, *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=roster.LONGEST_NAME
    )


def _display_name() -> forms.CharField:
    return _text("Display name", "Optional. By default it is taken from the slug.", required=False)


def asking_again(entrant: Entrant) -> tuple[str, ...]:
    """The job to wake after a change, if forecasts are waiting for one."""
    return ("predict",) if any(each.entrant.called == entrant for each in failing()) else ()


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


class Listed(Operation):
    """A step that may put a slug on OpenRouter. The way to insist appears once it is refused."""

    unlisted = forms.BooleanField(
        label="Use it anyway",
        help_text="For a model that is newer than the stored catalogue.",
        required=False,
    )

    def __init__(self, data: Any, subject: Any) -> None:
        super().__init__(data, subject)
        if not (data and data.get("unlisted")):
            del self.fields["unlisted"]

    def check_listed(self, entrant: Entrant) -> None:
        """A refusal undoes the step."""
        if self.cleaned_data.get("unlisted") or not entrant.on_openrouter:
            return
        try:
            Catalogue().check_lists(entrant.slug, "tick “Use it anyway”")
        except Refused:
            self.fields["unlisted"] = deepcopy(self.base_fields["unlisted"])
            self.order_fields(self.field_order)
            raise


class AtEndpoint(Listed):
    field_order = ("slug", "unlisted", "lab", "name")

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

    def offer_openrouter(self, help_text: str) -> None:
        self.fields["openrouter"] = forms.BooleanField(
            label="Call it through OpenRouter instead", help_text=help_text, required=False
        )

    def endpoint(self, beside: Entrant | None = None) -> Endpoint | None:
        data = self.cleaned_data
        variable = data["key_variable"] or None
        endpoint = Endpoint.beside(beside, data["base_url"], data["model"], variable)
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
        raise Refused(
            f"The key in {variable} belongs to another server. Name another variable, or none. "
            "Only `brier-cup roster` can send a key somewhere new."
        )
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
        self.check_listed(entrant)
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

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        if subject.base_url:
            key = f", with the key in {subject.key_variable}" if subject.key_variable else ""
            self.fields["slug"].help_text = "A name of your choice, such as llama3.2:3b."
            self.fields["base_url"].help_text = f"Leave it empty to stay at {subject.place}{key}."
            self.offer_openrouter("The new slug must then be as OpenRouter has it.")

    def perform(self) -> Done:
        old, data = self.subject, self.cleaned_data
        endpoint, leaves = self.endpoint(beside=old), data.get("openrouter", False)
        if endpoint and leaves:
            raise Refused("For OpenRouter, leave “Base URL”, “Model” and “Key variable” empty.")
        new = roster.substitute(
            old.slug, data["slug"], name=data["name"], endpoint=endpoint, openrouter=leaves
        )
        self.check_listed(new)
        where = f" It is called at {new.place}." if old.base_url else ""
        told = f"Substituted {new.slug} for {old.slug}. Both records are kept.{where}"
        return Done(new, told, CHECK)


class Move(AtEndpoint):
    path, label = "endpoint", "Change endpoint"
    explanation = "For the same model at a new address. Another model needs a substitution."
    permissions = ("forecasts.change_entrant",)

    def __init__(self, data: Any, subject: Entrant) -> None:
        super().__init__(data, subject)
        self.fields["base_url"].help_text = "Up to /v1."
        if variable := subject.key_variable:
            self.explanation += (
                f" The key in {variable} cannot follow it to another server from here. To change "
                "the host or port, name another “Key variable” or none, or run: brier-cup roster "
                f"endpoint {subject.slug} --base-url URL --key-env {variable}"
            )
        if subject.base_url and not subject.has_answered:
            self.offer_openrouter("Under its slug. The fields above are then ignored.")
        self.initial = {
            "base_url": subject.base_url,
            "model": subject.endpoint_model,
            "key_variable": subject.key_variable,
        }

    @staticmethod
    def applies_to(subject: Entrant) -> bool:
        return subject.kind == Entrant.Kind.MODEL and (
            bool(subject.base_url) or (subject.active and not subject.has_answered)
        )

    def perform(self) -> Done:
        leaves = self.cleaned_data.get("openrouter")
        if not (leaves or self.cleaned_data["base_url"]):
            raise Refused("“Base URL” is needed.")
        entrant = roster.move(self.subject.slug, None if leaves else self.endpoint())
        self.check_listed(entrant)
        told = f"The model {entrant.slug} is now called at {entrant.place}."
        return Done(entrant, told, asking_again(entrant))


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
        data = self.cleaned_data
        entrant = tuning.tune(
            self.subject.slug, max_tokens=data["max_tokens"], effort=data["effort"]
        )
        told = f"Tuned {entrant.slug}. {tuning.described(entrant)}"
        return Done(entrant, told, asking_again(entrant))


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
            if self.instance.on_openrouter and slug != self.instance.slug:
                Catalogue().check_lists(slug, "use “Correct slug”")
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
            raise forms.ValidationError(
                "This slug can no longer be edited here. Use “Correct slug” if the model has "
                "never answered, and otherwise “Substitute”."
            )
