from typing import Any

from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request


class AsInAdmin(IsAdminUser):
    """Staff who have each of a view's `permissions`. One that names none is for superusers."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not super().has_permission(request, view):
            return False
        if (needed := getattr(view, "permissions", None)) is None:
            return bool(request.user.is_superuser)
        lacking = [each for each in needed if not request.user.has_perm(each)]
        self.message = f"Your account needs the permission {' and '.join(lacking)}."
        return not lacking
