from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import command
from apps.historian.certificates import services as certificates
from apps.monitoring.services import with_unreadable_address
from apps.operations.backup.backups import restore


class Command(command.Command):
    help = (
        "Restore a backup into an empty installation. It may use SQLite or PostgreSQL, and local "
        "files or S3."
    )
    installation = command.Installation.CREATED

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="the folder that `flameweb backup` wrote")

    def handle(self, *, folder: Path, **_: Any) -> str:
        lines = [f"Restored the database and {restore(folder):,} files."]
        if rows := with_unreadable_address():
            lines.append(
                "These addresses are encrypted under a key that this machine does not have. Set "
                "FLAMEWEB_ENCRYPTION_KEY to that key, or enter them again in the pages:"
            )
            lines += [f"  The {row._meta.verbose_name} {row}: {row.shown_address}" for row in rows]
        if (opcua := certificates.status()) and certificates.KEY_UNREADABLE in opcua.warnings:
            lines.append(certificates.KEY_UNREADABLE)
        return "\n".join(lines)
