from django.db import models


class OpcUaServer(models.Model):
    """The OPC UA server's certificates in PEM, and where it last started. There is at most one."""

    ROLE = "opcua"

    certificate = models.TextField(blank=True)
    encrypted_key = models.TextField(blank=True)
    site_certificate = models.TextField(blank=True)
    """If set, it is used instead of `certificate`. Its private key stays in the site's file."""
    hosts = models.JSONField(default=list)
    machine = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"The OPC UA server on {self.machine}"

    @property
    def presented(self) -> str:
        return self.site_certificate or self.certificate
