from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.jobs import services
from apps.jobs.heartbeat import why_waiting
from apps.jobs.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    waiting_because = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "title",
            "status",
            "stage",
            "progress",
            "seconds_left",
            "losses",
            "notices",
            "waiting_because",
            "error",
            "result",
            "result_url",
            "created_at",
            "started_at",
            "finished_at",
        ]

    def get_waiting_because(self, job: Job) -> str:
        return why_waiting(job)


ACCEPTED = {status.HTTP_202_ACCEPTED: JobSerializer}


def accepted(job: Job) -> Response:
    """The 202 response of every call that starts a job.

    It holds the job, for the client to poll.
    """
    return Response(JobSerializer(job).data, status=status.HTTP_202_ACCEPTED)


class JobViewSet(viewsets.ReadOnlyModelViewSet[Job]):
    """Background jobs. Once a job has succeeded, `result` holds the ids of what it made."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ["status", "kind"]

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        services.cancel(self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        services.retry(self.get_object(), user=caller(request))
        return self.retrieve(request)
