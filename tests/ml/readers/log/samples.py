from datetime import UTC, datetime

import numpy as np

START = datetime(2025, 3, 17, 14, tzinfo=UTC)
T0 = START.timestamp()
A, B, C, D = (f"2025-03-17 14:00:{second}" for second in ("00", "10", "20", "30"))


def samples(series):
    return [
        (time_s - T0, None if np.isnan(value) else value)
        for time_s, value in zip(series.times_s, series.values, strict=True)
    ]


def table(*lines):
    return "".join(f"{line}\n" for line in lines)
