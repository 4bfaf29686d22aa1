"""For a scheduler outside the site. A request only queues: a worker does what is due."""

from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from brier_cup.leaderboard.api import contents, shapes
from brier_cup.leaderboard.api.authentication import CronSecret
from brier_cup.leaderboard.api.base import View
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.queueing import enqueue

JOBS = (
    *("sync_markets", "start_cohort", "run_decisions"),
    *("check_resolutions", "take_snapshots", "backup"),
)


class KnowsSecret(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.successful_authenticator, CronSecret)


def view_for(job: str) -> type[View]:
    class Cron(View):
        authentication_classes = (CronSecret,)
        permission_classes = (KnowsSecret,)

        @operation(
            job,
            shapes.QueuedJob,
            request=None,
            status=202,
            errors=[401, 503],
            tags=[contents.SCHEDULER],
            description=f"Queue `{job}`. Its outcome appears in the job log.",
        )
        def post(self, request: Request) -> Response:
            enqueue(job)
            return Response({"queued": job}, status=202)

    return Cron
