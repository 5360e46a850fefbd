from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.accounts.models import Role
from apps.burner.models import ReviewSpan
from apps.burner.review import answers, queue
from apps.core.api import validated
from apps.datasets.models import Recording
from ml.labels import State


class ReviewSpanSerializer(serializers.ModelSerializer[ReviewSpan]):
    state = serializers.SerializerMethodField(help_text="What the model decided.")
    log_state = serializers.SerializerMethodField()

    class Meta:
        model = ReviewSpan
        fields = ["id", "recording", "start_s", "end_s", "state", "log_state"]

    def get_state(self, span: ReviewSpan) -> str:
        return State(span.state).slug

    def get_log_state(self, span: ReviewSpan) -> str | None:
        return None if span.log_state is None else State(span.log_state).slug


class SpanAnswerSerializer(serializers.Serializer[Any]):
    recording = serializers.PrimaryKeyRelatedField(queryset=Recording.objects.all())
    start_s = serializers.IntegerField(min_value=0, max_value=2**31 - 1)
    end_s = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    answer = serializers.ChoiceField(
        list(answers.ANSWERS), allow_blank=True, help_text="An empty answer undoes your own."
    )


class ReviewSpanViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[ReviewSpan]):
    """The clips of burner video that wait for review, the most useful first."""

    queryset = queue.waiting()
    serializer_class = ReviewSpanSerializer
    filterset_fields = ["recording", "recording__dataset"]
    min_role_to_write = Role.REVIEWER

    @extend_schema(request=SpanAnswerSerializer, responses=SpanAnswerSerializer)
    @action(detail=False, methods=["post"])
    def answer(self, request: Request) -> Response:
        """Label the seconds of a clip that you watched, or say that you cannot tell."""
        given = validated(SpanAnswerSerializer, request)
        answers.save_answer(**given, user=caller(request))
        return Response(SpanAnswerSerializer(given).data)
