from apps.monitoring.models import moment

STATE = "burner.F3.state"


def at(second):
    return f"{moment(second):%Y-%m-%dT%H:%M:%SZ}"
