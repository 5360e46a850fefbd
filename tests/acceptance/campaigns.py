"""Simulated burners that differ in geometry, colour, lighting and lag."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from ml.burner.evaluation.coal_bands import Bands
from ml.burner.simulation.campaign import Campaign
from ml.burner.simulation.scene import Scene
from ml.labels import State

TAG, LAG_S = "F_MILL_COAL_RATE", 8
"""Those of the two simulated days in the test data."""
GEOMETRIES = (
    {"nozzle": (0.08, 0.33), "angle_deg": -4, "length": 0.8},
    {"nozzle": (0.92, 0.2), "angle_deg": 168, "length": 0.6, "colour": (0.05, 0.2, 0.5)},
    {"nozzle": (0.5, 0.6), "angle_deg": -90, "length": 0.5, "spread": 0.3},
    {"nozzle": (0.15, 0.08), "angle_deg": 30, "length": 0.7, "colour": (0.6, 0.35, 0.0)},
)


def wandering_feed(rng, states):
    """A coal rate that ramps to a level in each band in turn, and holds it."""
    bands = {"s": (56, 68), "m": (33, 48), "u": (0, 0)}
    feed, second = [], 0
    for state in states:
        level = rng.uniform(*bands[state])
        hold = int(rng.uniform(45, 80) if state == "s" else rng.uniform(25, 45))
        feed += [(second, level), (second + hold, level * rng.uniform(0.97, 1.03))]
        second += hold + int(rng.uniform(10, 25))
    return tuple(feed)


def true_states(day):
    times_s = np.arange(day.duration_s) + 0.5
    states = Bands().label(day.coal_rate(times_s - day.lag_s))
    for start_s, end_s in day.blow_offs:
        states[(start_s <= times_s) & (times_s < end_s)] = State.UNSTABLE
    return states


def two_days(number):
    """One burner: a day to train on, and another with other light, soot and blow-offs."""
    rng = np.random.default_rng(number)
    scene = Scene(
        size=(160, 100),
        glow=rng.uniform(0.08, 0.28),
        auto_exposure=rng.uniform(0, 0.6),
        flicker_hz=rng.uniform(2, 5),
        **GEOMETRIES[number % len(GEOMETRIES)],
    )
    first = Campaign(
        feed=wandering_feed(rng, "ssmumssms"),
        lag_s=float(rng.integers(0, 21)),
        scene=scene,
        frame_rate=12,
        seed=2 * number,
    )
    feed = wandering_feed(rng, "smsusmusss")
    blow_offs = tuple(
        (start := feed[stretch][0] + first.lag_s + rng.uniform(10, 20), start + rng.uniform(5, 14))
        for stretch in (0, 4, 16, 18)
    )
    other = replace(
        first,
        feed=feed,
        blow_offs=blow_offs,
        start=first.start + timedelta(days=2),
        scene=replace(scene, glow=scene.glow * rng.choice([0.8, 1.2])),
        seed=2 * number + 1,
    )
    return first, other


CHANGES = {
    "knocked": lambda scene: replace(
        scene, nozzle=(scene.nozzle[0] + 0.12, scene.nozzle[1] - 0.06)
    ),
    "darker": lambda scene: replace(scene, colour=tuple(level + 0.2 for level in scene.colour)),
    "brighter furnace": lambda scene: replace(scene, glow=scene.glow + 0.2),
}


def changed_days(number, change):
    """A day to train on, a later one with the same view, and two after the view has changed."""
    rng = np.random.default_rng(100 + number)
    scene = Scene(size=(128, 80), glow=rng.uniform(0.1, 0.25), **GEOMETRIES[number])
    views = (scene, scene, CHANGES[change](scene), CHANGES[change](scene))
    return [
        Campaign(
            feed=wandering_feed(rng, states), scene=view, frame_rate=8, seed=100 + 4 * number + day
        )
        for day, (view, states) in enumerate(
            zip(views, ("ssmumsms", "smums", "smums", "msums"), strict=True)
        )
    ]
