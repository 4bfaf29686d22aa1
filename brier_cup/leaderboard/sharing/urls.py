from django.urls import path

from brier_cup.leaderboard.sharing import views

urlpatterns = [
    path("share/", views.share, name="share"),
    path("embed/", views.embed, name="embed"),
    path("feed.atom", views.feed, name="feed"),
    # Each is named for its page, and takes the same arguments.
    path("pictures/home.png", views.home_picture, name="home-picture"),
    path(
        "pictures/matches/<str:competition>/<str:match_id>.png",
        views.match_picture,
        name="match-picture",
    ),
    path(
        "pictures/questions/<int:question_id>.png", views.question_picture, name="question-picture"
    ),
    path("pictures/models/<path:slug>.png", views.model_picture, name="model-picture"),
    path("pictures/labs/<path:name>.png", views.lab_picture, name="lab-picture"),
]
