"""Camera errors that reconnecting does not fix."""

from ml.errors import InputError


class LoginRefusedError(InputError):
    """Retry this sparingly, because cameras lock an account after a few refused logins."""

    def __init__(self, text: str = "The camera refused the user name and password.") -> None:
        super().__init__(text)


class UntrustedCertificateError(InputError):
    def __init__(self, fingerprint: str, why: str) -> None:
        super().__init__(f"The camera's certificate is not trusted: {why}.")
        self.fingerprint = fingerprint
