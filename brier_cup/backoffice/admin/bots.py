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

    fields = readonly_fields = ("slug", "status", "token_issued_at", "minute_began_at")
    list_display = ("__str__", *fields)
    search_fields = ("entrant__slug", "entrant__name")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bot]:
        return registry.bots()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """There is nothing to edit: each change is one of the operations."""
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def _perform(self, request: Any, form: Operation) -> Done | None:
        done: Done | None = super()._perform(request, form)
        request.done = done
        return done

    def _serve(
        self, request: HttpRequest, operation: type[Operation], subject: Any
    ) -> HttpResponse:
        """A token is the answer to the POST itself: to outlive a redirect, it would be stored."""
        sending = once.sending(request)
        if sending.repeat:
            return self._token_page(request, registry.TOKEN_PREFIX + sending.secret)
        usual = super()._serve(request, operation, subject)
        done = getattr(request, "done", None)
        if not isinstance(done, forms.Issued):
            return usual
        sending.shown = True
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
