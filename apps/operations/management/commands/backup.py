from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import command
from apps.core.encryption import key_source
from apps.historian.certificates import services as certificates
from apps.monitoring.models import Camera, Destination
from apps.operations.backup.backups import back_up


class Command(command.Command):
    help = "Copy the database and the files to a folder. FlameWeb may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", type=Path, help="a new folder, or an earlier backup to update"
        )
        parser.add_argument(
            "--take-over",
            action="store_true",
            help="update the backup that this installation was restored from",
        )

    def handle(self, *, folder: Path, take_over: bool, **_: Any) -> str:
        count = back_up(folder, take_over=take_over)
        if any(
            rows.objects.exclude(encrypted_address="").exists() for rows in (Camera, Destination)
        ):
            self.note(
                "The backup leaves out the key that decrypts the passwords of cameras and "
                f"destinations. Keep a copy of {key_source()} somewhere other than the backup."
            )
        if certificates.has_own_pair():
            self.note(
                "The OPC UA certificate's private key is in the backup, encrypted. To be able to "
                f"restore it, keep a copy of {key_source()} somewhere other than the backup."
            )
        return f"Backed up the database and {count:,} files to {folder}."
