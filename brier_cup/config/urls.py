from django.contrib import admin
from django.urls import include, path

from brier_cup.leaderboard.pages import errors

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/", include("brier_cup.leaderboard.api.urls")),
    path("", include("brier_cup.leaderboard.pages.urls")),
    path("", include("brier_cup.leaderboard.sharing.urls")),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
