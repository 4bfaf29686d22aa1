"""Pages for the steps that are more than editing a row, such as a substitution."""

from functools import partial
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html_join

from brier_cup.backoffice import once
from brier_cup.backoffice.admin.base import ReadOnlyAdmin, StrictAdmin
from brier_cup.backoffice.forms.operation import Done, Operation
from brier_cup.backoffice.waking import wake_or_warn
from brier_cup.core.errors import Refused


class OperationsAdmin(StrictAdmin):
    operations: ClassVar[tuple[type[Operation], ...]] = ()
    add_operation: ClassVar[type[Operation]]
    list_operations: ClassVar[tuple[type[Operation], ...]] = ()
    """Steps that belong to no one row."""

    actions = None
    change_form_template = "backoffice/change_form.html"
    change_list_template = "backoffice/change_list.html"

    def get_urls(self) -> list[URLPattern]:
        def route(prefix: str, view: Any, operation: type[Operation]) -> URLPattern:
            guarded = self.admin_site.admin_view(partial(view, operation=operation))
            return path(f"{prefix}{operation.path}/", guarded, name=self._url_name(operation.path))

        own = [route("<path:object_id>/", self.operation_view, each) for each in self.operations]
        own += [route("", self.list_operation_view, each) for each in self.list_operations]
        return [*own, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        offered = [
            (self._url(each.path), each.label)
            for each in self.list_operations
            if request.user.has_perms(each.permissions)
        ]
        return super().changelist_view(request, {"offered": offered, **(extra_context or {})})

    def offered(self, request: HttpRequest, subject: Model) -> list[tuple[str, str]]:
        """The address and label of each step that this user can take on this row."""
        return [
            (self._url(each.path, subject.pk), each.label)
            for each in self.operations
            if each.applies_to(subject) and request.user.has_perms(each.permissions)
        ]

    def get_list_display(self, request: HttpRequest) -> Any:
        @admin.display(description="Actions")
        def steps(subject: Model) -> str:
            return format_html_join(" · ", '<a href="{}">{}</a>', self.offered(request, subject))

        first, *rest = super().get_list_display(request)
        return [first, steps, *rest]  # within reach on a phone

    def subject_context(self, request: HttpRequest, subject: Any) -> dict[str, Any]:
        """For a row's own page and the pages of its steps."""
        return {"offered": self.offered(request, subject)}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= self.subject_context(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        # A job may have written the other columns since the row was read.
        obj.save(update_fields=form.changed_data)

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self._serve(request, self.add_operation, None)

    def list_operation_view(self, request: HttpRequest, operation: type[Operation]) -> HttpResponse:
        if not request.user.has_perms(operation.permissions):
            raise PermissionDenied
        return self._serve(request, operation, None)

    def operation_view(
        self, request: HttpRequest, object_id: str, operation: type[Operation]
    ) -> HttpResponse:
        if not (
            self.has_view_permission(request) and request.user.has_perms(operation.permissions)
        ):
            raise PermissionDenied
        subject = self.get_object(request, unquote(object_id))
        if not operation.applies_to(subject):
            messages.error(request, f"“{operation.label}” does not apply to {subject} now.")
            return redirect(self._url("change", subject.pk))
        return self._serve(request, operation, subject)

    def url_after(self, done: Done) -> str:
        return self._url("changelist")

    def _serve(
        self, request: HttpRequest, operation: type[Operation], subject: Any
    ) -> HttpResponse:
        form = operation(request.POST if request.method == "POST" else None, subject)
        form.files, form.user = request.FILES, request.user
        form.secret = once.sending(request).secret
        if form.is_valid() and (done := self._perform(request, form)):
            messages.success(request, done.message)
            if done.wake:
                wake_or_warn(request, *done.wake)
            return self._answer(request, done)
        title = form.label if operation in self.list_operations else f"Add {self.opts.verbose_name}"
        context = {
            **self.admin_site.each_context(request),
            **(self.subject_context(request, subject) if subject else {}),
            "title": f"{form.label}: {subject}" if subject else title,
            "opts": self.opts,
            "form": form,
            "back": self._url("change", subject.pk) if subject else self._url("changelist"),
        }
        return TemplateResponse(request, form.page, context)

    def _answer(self, request: HttpRequest, done: Done) -> HttpResponse:
        return redirect(self.url_after(done))

    def _perform(self, request: HttpRequest, form: Operation) -> Done | None:
        try:
            with transaction.atomic():
                done = form.perform()
                subjects = {done.subject, form.subject} - {None}
                for each in subjects if done.changed is None else done.changed:
                    self.log_change(request, each, done.message)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            return None
        return done

    def _url_name(self, page: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{page}"

    def _url(self, page: str, *args: object) -> str:
        return reverse(f"admin:{self._url_name(page)}", args=args)


class RulingsAdmin(ReadOnlyAdmin, OperationsAdmin):
    """Each step appends facts beside a row, and leads to that row's page."""

    def url_after(self, done: Done) -> str:
        assert done.subject
        return self._url("change", done.subject.pk)
