from django.urls import path

from brier_cup.leaderboard.pages import (
    arena_urls,
    bankroll,
    calls,
    compare,
    entrant,
    home,
    match,
    match_list,
    reading,
    receipt,
    record,
    zero,
)

urlpatterns = [
    path("", home.home, name="home"),
    path("matches/", match_list.match_list, name="matches"),
    path("matches/<str:competition>/<str:match_id>/", match.match, name="match"),
    path("matches/<str:competition>/<str:match_id>/receipt/", receipt.receipt, name="receipt"),
    path("models/<path:slug>/", entrant.model, name="model"),
    path("labs/<path:name>/", entrant.lab, name="lab"),
    path("compare/", compare.compare, name="compare"),
    path("bankroll/", bankroll.bankroll, name="bankroll"),
    *arena_urls.urlpatterns,
    path("zero/", zero.question_list, name="zero"),
    path("zero/<int:question_id>/", zero.question, name="zero-question"),
    path("zero/calls/", calls.zero_call_list, name="zero-calls"),
    path("calls/", calls.call_list, name="calls"),
    path("calls/<int:call_id>/", calls.call, name="call"),
    path("record/", record.record, name="record"),
    path("record/<str:slug>.zip", record.download, name="record-download"),
    path("methodology/", reading.methodology, name="methodology"),
    path("about/", reading.about, name="about"),
    path("changelog/", reading.changelog, name="changelog"),
]
