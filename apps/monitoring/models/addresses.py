"""The address of a camera or a destination, which is stored encrypted."""

from urllib.parse import urlsplit

from django.db import models

from apps.core.encryption import decrypt, encrypt, is_readable


def without_secrets(address: str) -> str:
    """Keep only the scheme and the host, since any other part may hold a password or a token."""
    parts = urlsplit(address)
    if parts.scheme in ("", "mailto"):
        return address
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…"


class WithEncryptedAddress(models.Model):
    shown_address = models.TextField(blank=True, editable=False)
    encrypted_address = models.TextField(blank=True, editable=False)
    """Empty where the whole address may be shown."""

    class Meta:
        abstract = True

    @property
    def address(self) -> str:
        return decrypt(self.encrypted_address) or self.shown_address

    @address.setter
    def address(self, address: str) -> None:
        self.shown_address = without_secrets(address)
        self.encrypted_address = "" if address == self.shown_address else encrypt(address)

    @property
    def address_is_unreadable(self) -> bool:
        """Whether the address cannot be decrypted, as after a restore without the key."""
        return not is_readable(self.encrypted_address)
