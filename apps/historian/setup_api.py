"""What a historian's administrator needs to connect. The Historians page links to these too."""

import json
from collections.abc import Callable
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core.api import validated
from apps.core.csv_export import csv_download
from apps.core.downloads import AnyMediaType, download
from apps.historian.certificates import services as certificates
from apps.historian.exports import grafana, pi, ufl
from apps.historian.tags import Tag, all_tags

DER = "application/pkix-cert"


class PointListQuery(serializers.Serializer[Any]):
    prefix = serializers.RegexField(
        r"^\w[\w.:-]*$",
        default="",
        allow_blank=True,
        max_length=100,
        help_text="The text that the connector puts before each point's name.",
        error_messages={
            "invalid": "Begin with a letter or a digit. After that, use only letters, digits and "
            "_ . : -"
        },
    )


class DigitalSetsQuery(serializers.Serializer[Any]):
    server = serializers.RegexField(
        r"^\w[\w.-]*$",
        default="localhost",
        max_length=255,
        help_text="The name of the PI Data Archive.",
        error_messages={"invalid": "Give the PI Data Archive's host name."},
    )


class CertificateSerializer(serializers.Serializer[Any]):
    supplied_by_site = serializers.BooleanField()
    subject = serializers.CharField(source="certificate.subject")
    thumbprint = serializers.CharField(source="certificate.thumbprint", help_text="SHA-1.")
    fingerprint = serializers.CharField(source="certificate.fingerprint", help_text="SHA-256.")
    application_uri = serializers.CharField(source="certificate.application_uri")
    dns_names = serializers.ListField(source="certificate.dns_names", child=serializers.CharField())
    ip_addresses = serializers.ListField(
        source="certificate.ip_addresses", child=serializers.CharField()
    )
    expires_at = serializers.DateTimeField(source="certificate.expires_at")
    warnings = serializers.ListField(child=serializers.CharField())


def download_route(
    path: str, media_type: str, *queries: type[serializers.Serializer[Any]]
) -> Callable[[Any], Any]:
    route = action(detail=False, url_path=path, renderer_classes=[JSONRenderer, AnyMediaType])
    body = OpenApiTypes.OBJECT if media_type == "application/json" else OpenApiTypes.BINARY
    schema = extend_schema(parameters=list(queries), responses={(200, media_type): body})
    return lambda method: schema(route(method))


class SetupViewSet(viewsets.ViewSet):
    @extend_schema(responses=CertificateSerializer)
    @action(detail=False)
    def certificate(self, request: Request) -> Response:
        """The OPC UA certificate's fingerprints, names and expiry."""
        return Response(CertificateSerializer(_certificate_status()).data)

    @download_route("certificate/der", DER)
    def certificate_der(self, request: Request) -> StreamingHttpResponse:
        """The public OPC UA certificate, to add to a client's trusted certificates."""
        return download("flameweb-opcua.der", [_certificate_status().certificate.der], DER)

    @download_route("pi-points", "text/csv", PointListQuery)
    def pi_points(self, request: Request) -> StreamingHttpResponse:
        """A PI point for each tag, as a worksheet for PI Builder."""
        points = pi.point_list(_tags(), **validated(PointListQuery, request, query=True))
        return csv_download("flameweb-pi-points.csv", points)

    @download_route("pi-digital-sets", "text/csv", DigitalSetsQuery)
    def pi_digital_sets(self, request: Request) -> StreamingHttpResponse:
        """The points' digital state sets, for PI System Management Tools."""
        sets = pi.digital_sets(_tags(), **validated(DigitalSetsQuery, request, query=True))
        return csv_download("flameweb-pi-digital-sets.csv", [sets])

    @download_route("ufl-ini", "text/plain")
    def ufl_ini(self, request: Request) -> StreamingHttpResponse:
        """The INI file with which PI Connector for UFL reads the CSV of `tags/changes/`."""
        ini = ufl.connector_ini(_tags())
        return download("flameweb-ufl.ini", [ini], "text/plain; charset=utf-8")

    @download_route("grafana-dashboard", "application/json")
    def grafana_dashboard(self, request: Request) -> StreamingHttpResponse:
        """A Grafana dashboard for the Infinity data source."""
        text = json.dumps(grafana.dashboard(_tags()), ensure_ascii=False, indent=2)
        return download("flameweb-grafana.json", [text], "application/json")


def _certificate_status() -> certificates.Status:
    if status := certificates.status():
        return status
    raise NotFound(certificates.NO_CERTIFICATE)


def _tags() -> list[Tag]:
    if tags := all_tags():
        return tags
    raise NotFound("There are no tags yet. Add a burner or a camera first.")
