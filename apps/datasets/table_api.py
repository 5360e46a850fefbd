"""REST routes for how logs and tables of labels are read."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller
from apps.core.api import validated
from apps.datasets import table_services
from apps.datasets.models import CoalLog, TableFile
from apps.datasets.serializers import LogSerializer
from apps.jobs.api import ACCEPTED, accepted
from ml.readers.log.options import DateOrder, DecimalMark
from ml.readers.mapping import TableMapping


class TableSerializer(serializers.ModelSerializer[TableFile]):
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = TableFile
        fields = [
            *("id", "dataset", "name", "log", "holds_labels", "mapping", "remembered_from"),
            *("preview", "problem", "page"),
        ]


class TableReadingSerializer(serializers.Serializer[Any]):
    mapping = serializers.DictField(
        required=False,
        help_text=(
            "Any of sheet, encoding, heading_row, roles, unit and meanings. It replaces the "
            "table's whole mapping."
        ),
    )
    tag = serializers.CharField(required=False)
    time_zone = serializers.CharField(required=False)
    date_order = serializers.ChoiceField(
        list(map(str, DateOrder)), required=False, allow_blank=True
    )
    decimal_mark = serializers.ChoiceField(
        list(map(str, DecimalMark)), required=False, allow_blank=True
    )
    valid_low = serializers.FloatField(required=False)
    valid_high = serializers.FloatField(required=False)
    bad_codes = serializers.CharField(required=False, allow_blank=True)
    hold_s = serializers.FloatField(required=False, allow_null=True, min_value=1)


def _read(request: Request, table: TableFile) -> Response:
    options = validated(TableReadingSerializer, request)
    mapping = TableMapping.from_json(options.pop("mapping")) if "mapping" in options else None
    tag = options.pop("tag", None)
    return accepted(
        table_services.start_reading(
            table, mapping=mapping, tag=tag, options=options, user=caller(request)
        )
    )


class TableViewSet(viewsets.ReadOnlyModelViewSet[TableFile]):
    """A dataset's logs and tables of labels, each with a preview of how it was read."""

    queryset = TableFile.objects.all()
    serializer_class = TableSerializer
    filterset_fields = ["dataset"]

    @extend_schema(request=TableReadingSerializer, responses=ACCEPTED)
    @action(detail=True, methods=["post"])
    def read(self, request: Request, pk: str) -> Response:
        """Read the table again. The choices are remembered for files with the same headings."""
        return _read(request, self.get_object())

    @extend_schema(request=None, responses=ACCEPTED)
    @action(detail=True, methods=["post"])
    def reset(self, request: Request, pk: str) -> Response:
        """Forget the choices for these headings, and read the table without them."""
        return accepted(
            table_services.start_reading_afresh(self.get_object(), user=caller(request))
        )


class LogViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet[CoalLog]):
    """A campaign's coal-rate log."""

    queryset = CoalLog.objects.all()
    serializer_class = LogSerializer

    @extend_schema(request=TableReadingSerializer, responses=ACCEPTED)
    @action(detail=True, methods=["post"])
    def read(self, request: Request, pk: str) -> Response:
        """Read the log again, with another tag or other settings.

        Use this to resolve the log's `problem`. Settings that you leave out keep their values.
        """
        return _read(request, self.get_object().table)
