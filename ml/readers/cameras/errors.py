"""The faults of a camera that trying again does not cure."""

from ml.errors import InputError


class LoginRefusedError(InputError):
    """Cameras lock an account after a few of these."""

    def __init__(self, text: str = "The camera refused the user name and password.") -> None:
        super().__init__(text)


class UntrustedCertificateError(InputError):
    def __init__(self, fingerprint: str, why: str) -> None:
        super().__init__(f"The camera's certificate is not trusted: {why}.")
        self.fingerprint = fingerprint
