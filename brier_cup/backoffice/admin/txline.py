from urllib.parse import urlencode

from django.contrib import admin
from django.urls import reverse
from django.utils.html import format_html_join

from brier_cup.backoffice.admin.base import ReadOnlyAdmin
from brier_cup.markets.models import TxFixture
from brier_cup.settlement.models import ProofAttempt


@admin.register(TxFixture)
class TxFixtureAdmin(ReadOnlyAdmin):
    list_display = (
        *("__str__", "start_time", "competition_name", "network"),
        *("question", "unmatched_because", "aliases"),
    )
    list_select_related = ("question",)
    list_filter = (
        ("question", admin.EmptyFieldListFilter),
        *("unmatched_because", "competition_name", "network", "start_time"),
    )
    search_fields = ("participant1", "participant2", "competition_name", "txline_id")
    search_help_text = "A new alias takes effect at the next sync of the odds, within five minutes."
    ordering = ("-start_time", "txline_id")
    exclude = ("unknown_names",)
    readonly_fields = ("aliases", "unverified_reply")

    @admin.display(description="Proof that has not held yet")
    def unverified_reply(self, row: TxFixture) -> str:
        attempt = ProofAttempt.objects.filter(fixture=row).first()
        return attempt.response if attempt else ""

    @admin.display(description="Unknown names")
    def aliases(self, row: TxFixture) -> str:
        form = reverse("admin:fixtures_app_teamalias_add")
        links = ((form, urlencode({"alias": name}), name) for name in row.unknown_names)
        return format_html_join(", ", '<a href="{}?{}">Add an alias for {}</a>', links)
