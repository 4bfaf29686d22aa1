from pathlib import PurePath

from django import forms

from brier_cup.backoffice.forms.entrants import CHECK, check_key_may_go
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.core.db import take_turn
from brier_cup.core.errors import Refused
from brier_cup.forecasts import keys, roster
from brier_cup.forecasts.models import Entrant
from brier_cup.forecasts.setups import files, seating

EXAMPLE = 'model = "x-ai/grok-4.6"\nbriefing = ["form"]'


class SeatSetup(Operation):
    path, label = "setup", "Seat a setup"
    explanation = (
        "A setup is a small TOML file that says how a model is asked. It plays under a record of "
        "its own, and its content is public. Seating one again brings it back from retirement, or "
        "changes its address and key. Once it has answered, other content needs another name."
    )
    permissions = ("forecasts.add_entrant",)

    name = forms.CharField(
        required=False,
        max_length=files.LONGEST_NAME,
        help_text="Such as grok-form. Optional if the setup has a name, or is an uploaded file.",
    )
    text = forms.CharField(
        label="Paste its TOML",
        required=False,
        strip=False,
        widget=forms.Textarea({"class": "code", "spellcheck": "false", "placeholder": EXAMPLE}),
        help_text=f"Here key_env must start with {keys.ADMIN_PREFIX}. Never paste the key itself.",
    )
    upload = forms.FileField(
        label="Or upload its file", required=False, widget=forms.FileInput({"accept": ".toml"})
    )

    def _file(self) -> files.SetupFile:
        name, text, upload = (self.cleaned_data[each] for each in ("name", "text", "upload"))
        if bool(text.strip()) == bool(upload):
            raise Refused("Either paste the setup or upload its file.")
        if upload:
            data, stem = upload.read(files.LARGEST_FILE + 1), PurePath(upload.name).stem
            file = files.parse(data, source=upload.name, name=name or stem)
        else:
            file = files.parse(text.encode(), source="The setup", name=name)
        if name and file.name != name:
            raise file.refusal("name", f"it calls itself {file.name!r}, not {name!r}. Give one")
        return file

    def perform(self) -> Done:
        file = self._file()
        take_turn("roster")
        try:
            check_key_may_go(file.endpoint)
        except Refused as refusal:
            raise file.refusal("key_env", refusal) from None
        before = _state(file.name)
        entrant = seating.seat(file)
        if before == _state(file.name):
            return Done(entrant, f"The setup {entrant.slug} is already seated.", changed=())
        if before and not self.user.has_perm("forecasts.change_entrant"):
            raise file.refusal("name", f"{file.name!r} exists, and your account may not change it")
        obstacle = roster.obstacle(entrant)
        idle = f" It cannot be asked while {obstacle}." if obstacle else ""
        return Done(entrant, f"Seated the setup {entrant.slug}.{idle}", CHECK)


def _state(name: str) -> list[object]:
    seated = Entrant.objects.filter(slug=name, kind=Entrant.Kind.SETUP).order_by("setups")
    return list(seated.values_list("active", "base_url", "key_variable", "setups"))
