from apps.monitoring.models import utc_datetime

STATE = "burner.F3.state"


def at(second):
    return f"{utc_datetime(second):%Y-%m-%dT%H:%M:%SZ}"
