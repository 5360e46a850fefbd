from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from apps.accounts.api import caller
from apps.core.api import Pagination, paged, validated
from apps.historian import queries, serializers, services, tags, times
from apps.historian.formats import CsvRenderer, LineRenderer
from apps.jobs.api import ACCEPTED, accepted
from apps.monitoring.history import blocks, coal_rates


def tag_query_route(
    query: type[Serializer[Any]], answer: type[Serializer[Any]]
) -> Callable[[Any], Any]:
    route = action(detail=False, renderer_classes=[JSONRenderer, CsvRenderer, LineRenderer])
    responses = {
        (200, "application/json"): answer,
        (200, "text/csv"): str,
        (200, "text/plain"): str,
    }
    return lambda method: extend_schema(parameters=[query], responses=responses)(route(method))


class TagViewSet(viewsets.ViewSet):
    """Read tags.

    Every page but the last gives the next page's address, in `next` and in the Link header.
    """

    columns: tuple[str, ...] = queries.COLUMNS
    pagination_class = Pagination

    @extend_schema(
        parameters=[serializers.TagQuery], responses=serializers.TagSerializer(many=True)
    )
    def list(self, request: Request) -> Response:
        """List the tags of every burner, camera and destination."""
        return paged(
            request, self._parameters(serializers.TagQuery)["tags"], serializers.TagSerializer
        )

    @tag_query_route(serializers.TagQuery, serializers.ValuesSerializer)
    def current(self, request: Request) -> Response:
        """Read each tag's current value."""
        latest = queries.latest(self._parameters(serializers.TagQuery)["tags"])
        return self._response(queries.rows(latest))

    @tag_query_route(serializers.RangeQuery, serializers.ValuesSerializer)
    def recorded(self, request: Request) -> Response:
        """Read each tag's value at `start`, and then each change until `end`."""
        return self._over_time(self._parameters(serializers.RangeQuery), None)

    @tag_query_route(serializers.IntervalQuery, serializers.ValuesSerializer)
    def interpolated(self, request: Request) -> Response:
        """Read each tag's value at every `interval` from `start`. Values are not averaged."""
        parameters = self._parameters(serializers.IntervalQuery)
        return self._over_time(parameters, times.interval_s(parameters["interval"]))

    @tag_query_route(serializers.RangeQuery, serializers.SummarySerializer)
    def summary(self, request: Request) -> Response:
        """Count the seconds that each tag spent in each of its states between `start` and `end`."""
        parameters, self.columns = self._parameters(serializers.RangeQuery), queries.SUMMARY_COLUMNS
        page = queries.summary(
            parameters["tags"], parameters["start"], parameters["end"], resume=parameters["resume"]
        )
        return self._paged(page, parameters)

    @tag_query_route(serializers.CursorQuery, serializers.ChangesSerializer)
    def changes(self, request: Request) -> Response:
        """Read every value written since `cursor`, including late and reprocessed values.

        Send the answer's `cursor` with the next request, and no value is missed or repeated.
        """
        parameters, latest = self._parameters(serializers.CursorQuery), blocks.latest_serial()
        cursor = latest if parameters["cursor"] == "now" else int(parameters["cursor"])
        rows, reached = queries.changes_since(parameters["tags"], cursor, parameters["limit"])
        response = self._response(rows, {"cursor": str(reached)} if reached < latest else None)
        response.data["cursor"] = response["FlameWeb-Cursor"] = str(reached)
        return response

    @extend_schema(request=serializers.ReprocessingSerializer, responses=ACCEPTED)
    @action(detail=False, methods=["post"])
    def reprocess(self, request: Request) -> Response:
        """Classify a period of a burner's uploaded video again, and update its tags.

        The audit trail records the request.
        """
        given = validated(serializers.ReprocessingSerializer, request)
        return accepted(services.start_reprocessing(**given, user=caller(request)))

    def _parameters(self, query: type[Serializer[Any]]) -> dict[str, Any]:
        given = validated(query, self.request, query=True)
        return given | {"tags": tags.matching(given["tag"])}

    def _over_time(self, parameters: dict[str, Any], every_s: int | None) -> Response:
        paging = {name: parameters[name] for name in ("limit", "resume")}
        page = queries.over_time(
            parameters["tags"], parameters["start"], parameters["end"], every_s=every_s, **paging
        )
        return self._paged(page, parameters)

    def _paged(self, page: queries.Page, parameters: dict[str, Any]) -> Response:
        """`next` holds absolute times, so that a range such as *-1h does not move between pages."""
        start, end = queries.iso([parameters["start"], parameters["end"]])
        next_query = page.resume and {
            "start": start,
            "end": end,
            "resume": "{}@{}".format(*page.resume),
        }
        return self._response(page.rows, next_query)

    def _response(self, rows: Any, next_query: dict[str, str] | None = None) -> Response:
        if not next_query:
            return Response({"next": None, "results": rows})
        query = self.request.query_params.copy()
        for name, value in next_query.items():
            query[name] = value
        address = self.request.build_absolute_uri(f"?{query.urlencode()}")
        return Response(
            {"next": address, "results": rows}, headers={"Link": f'<{address}>; rel="next"'}
        )


class CoalRatesView(APIView):
    parser_classes = [JSONParser]

    @extend_schema(request=serializers.CoalBatchSerializer, responses=serializers.StoredSerializer)
    def post(self, request: Request) -> Response:
        """Send coal rates, in each burner's own unit.

        Sending the same batch again changes nothing.
        """
        values = validated(serializers.CoalBatchSerializer, request)["values"]
        stored, reasons = coal_rates.push(values)
        sent: Any = request.data
        bad = [
            {name: sent["values"][place][name] for name in ("burner", "time", "value")}
            | {"index": place, "reason": reason}
            for place, reason in reasons.items()
        ]
        return Response({"stored": stored, "bad": bad})
