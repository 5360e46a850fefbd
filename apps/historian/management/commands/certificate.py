from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import command
from apps.historian.certificates import services


class Command(command.Command):
    help = "Show, export or renew the OPC UA server's certificate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, dest="action")
        actions.add_parser("show", help="print its fingerprints, names and expiry")
        export = actions.add_parser("export", help="write the public certificate, in DER")
        export.add_argument("file", type=Path)
        actions.add_parser("renew", help="replace it; every client must then trust the new one")

    def handle(self, *, action: str, **options: Any) -> str:
        certificate = services.require_status().certificate
        if action == "export":
            options["file"].write_bytes(certificate.der)
            return f"Wrote the certificate {certificate.thumbprint} to {options['file']}."
        if action == "renew":
            services.renew(replaces=certificate.thumbprint, user=None)
            self.note("Renewed. Tell every OPC UA client to trust the new certificate.")
        return self._describe(services.require_status())

    def _describe(self, status: services.Status) -> str:
        for warning in status.warnings:
            self.note(warning)
        certificate = status.certificate
        rows = {
            "Made by": "the site" if status.supplied_by_site else "FlameWeb",
            "Subject": certificate.subject,
            "SHA-1 thumbprint": certificate.thumbprint,
            "SHA-256 fingerprint": certificate.fingerprint,
            "Application URI": certificate.application_uri,
            "Host names": ", ".join(certificate.dns_names) or "none",
            "IP addresses": ", ".join(certificate.ip_addresses) or "none",
            "Expires": f"{certificate.expires_at:%Y-%m-%d %H:%M} UTC",
        }
        return command.table(list(rows.items()))
