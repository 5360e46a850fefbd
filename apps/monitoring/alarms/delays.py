"""On and off delays: when an alarm is raised, and when it clears."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from apps.monitoring.history.values import NO_SIGNAL, FireState, SmokeState
from apps.monitoring.models import AlarmKind, Camera, Priority, Source
from apps.registry.models import ModelKind
from ml.burner.camera.view_condition import ViewCondition
from ml.fire.inference.persistence import MIN_LOOKS
from ml.labels import State


class Level(IntEnum):
    """A second's stability index, compared with its burner's threshold."""

    NORMAL = 0
    LOW = 1


NOT_COUNTED = -1
"""The state of a second that counts neither towards raising an alarm nor towards clearing it."""


class DelayTimer(NamedTuple):
    towards_on_s: float = 0
    towards_off_s: int = 0


@dataclass(frozen=True, kw_only=True)
class AlarmRule:
    """The states that raise and clear one kind of alarm, with its delays and priority.

    `conditions.states_for` gives each second's state. A state in neither set does not count towards
    either delay, so losing the signal never clears a flame, fire, smoke or maintenance
    alarm.
    """

    raised_by: tuple[int, ...]
    cleared_by: tuple[int, ...]
    on_s: int
    off_s: int
    priority: Priority

    def advance(self, timer: DelayTimer, state: int, *, transient: bool = False) -> DelayTimer:
        """The timer after one more second in this state.

        It counts up while the fault lasts, and counts down at half speed during a state that clears
        the alarm. A fault that comes and goes therefore still raises the alarm.

        A `transient` detection counts only for as long as one takes to persist. The on delay thus
        includes that wait, and yet detections that jump about cannot fill a long on delay.
        """
        if state in self.raised_by:
            most_s = max(timer.towards_on_s, MIN_LOOKS - 1) if transient else self.on_s
            return DelayTimer(min(timer.towards_on_s + 1, most_s, self.on_s), 0)
        if state in self.cleared_by:
            return DelayTimer(max(timer.towards_on_s - 0.5, 0), timer.towards_off_s + 1)
        return DelayTimer(timer.towards_on_s, 0)

    def should_raise(self, timer: DelayTimer, state: int) -> bool:
        return state in self.raised_by and timer.towards_on_s >= self.on_s

    def should_clear(self, timer: DelayTimer) -> bool:
        return timer.towards_off_s >= self.off_s


DEFAULTS = {
    AlarmKind.UNSTABLE: AlarmRule(
        raised_by=(State.UNSTABLE,),
        cleared_by=(State.STABLE, State.SEMI_STABLE),
        on_s=2,
        off_s=10,
        priority=Priority.HIGH,
    ),
    AlarmKind.SEMI_STABLE: AlarmRule(
        raised_by=(State.SEMI_STABLE,),
        cleared_by=(State.STABLE,),
        on_s=60,
        off_s=10,
        priority=Priority.MEDIUM,
    ),
    AlarmKind.LOW_STABILITY: AlarmRule(
        raised_by=(Level.LOW,),
        cleared_by=(Level.NORMAL,),
        on_s=30,
        off_s=10,
        priority=Priority.MEDIUM,
    ),
    AlarmKind.FIRE: AlarmRule(
        raised_by=(FireState.FIRE,),
        cleared_by=(FireState.NON_FIRE,),
        on_s=3,
        off_s=30,
        priority=Priority.HIGH,
    ),
    AlarmKind.POSSIBLE_FIRE: AlarmRule(
        raised_by=(FireState.POSSIBLE_FIRE, FireState.FIRE),
        cleared_by=(FireState.NON_FIRE,),
        on_s=1,
        off_s=30,
        priority=Priority.LOW,
    ),
    AlarmKind.SMOKE: AlarmRule(
        raised_by=(SmokeState.SMOKE,),
        cleared_by=(SmokeState.NO_SMOKE,),
        on_s=3,
        off_s=30,
        priority=Priority.MEDIUM,
    ),
    AlarmKind.CAMERA_LOST: AlarmRule(
        raised_by=(NO_SIGNAL,), cleared_by=(0, 1, 2), on_s=15, off_s=5, priority=Priority.MEDIUM
    ),
    AlarmKind.MAINTENANCE: AlarmRule(
        raised_by=(ViewCondition.DIRTY, ViewCondition.MOVED),
        cleared_by=(ViewCondition.OK,),
        on_s=60,
        off_s=10,
        priority=Priority.LOW,
    ),
}
KINDS = {
    ModelKind.BURNER: (
        AlarmKind.UNSTABLE,
        AlarmKind.SEMI_STABLE,
        AlarmKind.LOW_STABILITY,
        AlarmKind.CAMERA_LOST,
        AlarmKind.MAINTENANCE,
    ),
    ModelKind.FIRE: (
        AlarmKind.FIRE,
        AlarmKind.POSSIBLE_FIRE,
        AlarmKind.SMOKE,
        AlarmKind.CAMERA_LOST,
    ),
}
CAMERA_FAULTS = (AlarmKind.CAMERA_LOST, AlarmKind.MAINTENANCE)
FLAME_ALARMS = tuple(kind for kind in KINDS[ModelKind.BURNER] if kind not in CAMERA_FAULTS)


def kinds_of(source: Source) -> tuple[AlarmKind, ...]:
    return KINDS[source.kind] if isinstance(source, Camera) else (AlarmKind.NOT_DELIVERED,)
