from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from brier_cup.backoffice import once
from brier_cup.backoffice.admin.operations import OperationsAdmin
from brier_cup.backoffice.forms import bots as forms
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.bots import registry
from brier_cup.bots.models import Bot


@admin.register(Bot)
class BotAdmin(OperationsAdmin):
    add_operation = forms.AddBot
    operations = (forms.NewToken, forms.Revoke, forms.Retire)
    nobody_may = ("change", "delete")  # nothing is edited: each change is one of the operations

    fields = readonly_fields = ("slug", "status", "token_issued_at", "minute_began_at")
    list_display = ("__str__", *fields)
    search_fields = ("entrant__slug", "entrant__name")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bot]:
        return registry.bots()

    def _serve(
        self, request: HttpRequest, operation: type[Operation], subject: Any
    ) -> HttpResponse:
        sending = once.sending(request)
        if sending.repeat:
            return self._token_page(request, registry.TOKEN_PREFIX + sending.secret)
        return super()._serve(request, operation, subject)

    def _answer(self, request: HttpRequest, done: Done) -> HttpResponse:
        """A token is the answer to the POST itself: to outlive a redirect, it would be stored."""
        if not isinstance(done, forms.Issued):
            return super()._answer(request, done)
        once.sending(request).shown = True
        return self._token_page(request, done.token)

    def _token_page(self, request: HttpRequest, token: str) -> HttpResponse:
        bot = registry.holder_of(token)
        context = {
            **self.admin_site.each_context(request),
            "title": f"Token for {bot}" if bot else "This token has ended",
            "token": token if bot else "",
            "back": self._url("changelist"),
        }
        return TemplateResponse(request, "backoffice/bot_token.html", context)
