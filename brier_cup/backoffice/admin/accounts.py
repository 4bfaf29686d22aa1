"""Users, and their logins."""

from axes.models import AccessAttempt, AccessLog
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User

from brier_cup.backoffice.admin.base import ReadOnlyAdmin, StrictAdmin

admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(StrictAdmin, auth_admin.UserAdmin):  # type: ignore[type-arg]
    pass


@admin.register(Group)
class GroupAdmin(StrictAdmin, auth_admin.GroupAdmin):
    pass


@admin.register(AccessAttempt)
class FailedLoginAdmin(ReadOnlyAdmin):
    nobody_may = ("add", "change")  # deleting the failures lifts their lockout
    list_display = fields = ("username", "ip_address", "failures_since_start", "attempt_time")
    search_fields = ("username", "ip_address")


@admin.register(AccessLog)
class LoginAdmin(ReadOnlyAdmin):
    list_display = fields = ("username", "ip_address", "attempt_time", "logout_time", "user_agent")
    search_fields = ("username", "ip_address")
