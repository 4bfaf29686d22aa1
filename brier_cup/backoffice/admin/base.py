"""What every list and detail page shares: an unknown id is a 404, and a bad parameter a 400."""

import re
from copy import copy
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.exceptions import DisallowedModelAdminLookup
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import SEARCH_VAR, ChangeList
from django.core.exceptions import BadRequest, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, QueryDict

from brier_cup.backoffice.generics import ModelAdmin

LONGEST_SEARCH = 200
_BAD_LOOKUP = (
    DisallowedModelAdminLookup,
    IncorrectLookupParameters,
    OverflowError,
    ValidationError,
    ValueError,
)


class ListedFiltersOnly(ChangeList):
    """Django would hand any other parameter to the database, such as a broken `name__regex`."""

    def get_filters(self, request: HttpRequest) -> Any:
        found = super().get_filters(request)
        if unlisted := found[2]:
            raise IncorrectLookupParameters(unlisted)
        return found


class StrictAdmin(ModelAdmin):
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    nobody_may: ClassVar[tuple[str, ...]] = ()
    """Of "add", "change" and "delete", whatever their permissions."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" not in self.nobody_may and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" not in self.nobody_may and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" not in self.nobody_may and super().has_delete_permission(request, obj)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        found = super().get_object(request, object_id, from_field)
        if found is None:
            raise Http404
        return found

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return ListedFiltersOnly

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        if len(request.GET.get(SEARCH_VAR, "")) > LONGEST_SEARCH:
            raise BadRequest(f"The search, {SEARCH_VAR!r}, is at most {LONGEST_SEARCH} characters.")
        try:
            return super().get_changelist_instance(request)
        except _BAD_LOOKUP:
            bad = [name for name in request.GET if not self._accepts(request, name)]
            names = ", ".join(map(repr, bad or request.GET))
            raise BadRequest(f"This list cannot use the parameter {names} as given.") from None

    def _accepts(self, request: HttpRequest, name: str) -> bool:
        alone: Any = copy(request)
        alone.GET = QueryDict(mutable=True)
        alone.GET.setlist(name, request.GET.getlist(name))
        try:
            super().get_changelist_instance(alone)
        except _BAD_LOOKUP:
            return False
        return True

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        chosen = request.POST.getlist(ACTION_CHECKBOX_NAME)
        if not all(re.fullmatch(r"[0-9]{1,18}", pk) for pk in chosen):
            raise BadRequest(f"The parameter {ACTION_CHECKBOX_NAME!r} takes ids.")
        title = str(self.opts.verbose_name_plural).capitalize()
        return super().changelist_view(request, {"title": title, **(extra_context or {})})


class ReadOnlyAdmin(StrictAdmin):
    nobody_may: ClassVar[tuple[str, ...]] = ("add", "change", "delete")
