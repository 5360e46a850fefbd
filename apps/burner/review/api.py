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
from ml.errors import InputError
from ml.labels import State


class ReviewSpanSerializer(serializers.ModelSerializer[ReviewSpan]):
    state = serializers.SerializerMethodField(help_text="What the model decided.")
    log_state = serializers.SerializerMethodField()

    class Meta:
        model = ReviewSpan
        fields = ["id", "recording", "start_s", "end_s", "state", "log_state", "answered"]

    def get_state(self, span: ReviewSpan) -> str:
        return State(span.state).slug

    def get_log_state(self, span: ReviewSpan) -> str | None:
        return None if span.log_state is None else State(span.log_state).slug


class SpanAnswerSerializer(serializers.Serializer[Any]):
    answer = serializers.ChoiceField(
        list(answers.ANSWERS), allow_blank=True, help_text="An empty answer undoes your own."
    )


class ReviewSpanViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[ReviewSpan]):
    """The clips of burner video that wait for review, the most useful first."""

    queryset = queue.waiting()
    serializer_class = ReviewSpanSerializer
    filterset_fields = ["recording", "recording__dataset"]
    min_role_to_write = Role.REVIEWER
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(request=SpanAnswerSerializer)
    @action(detail=True, methods=["post"])
    def answer(self, request: Request, pk: str) -> Response:
        """Label the clip's seconds, or say that you cannot tell."""
        given = validated(SpanAnswerSerializer, request)["answer"]
        if (span := ReviewSpan.objects.filter(pk=pk).first()) is None:
            raise InputError("This clip is no longer in the queue. Reload the page.")
        answers.answer(span, given, user=caller(request))
        span.refresh_from_db()
        return Response(ReviewSpanSerializer(span).data)
