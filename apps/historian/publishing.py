"""Putting the states of uploaded recordings into their burners' tags, and taking them out."""

import numpy as np
from django.db import transaction
from django.db.models import F, Max, Q
from numpy.typing import NDArray

from apps.burner.models import StateBlock, unpack
from apps.datasets.models import Recording
from apps.historian.models import Publication
from apps.monitoring import history
from apps.monitoring.values import Origin, Values, from_verdicts, no_signal

Place = tuple[int, str, int, int]
"""A run's id, a series, a first second and a number of seconds."""


def publish_uploads() -> None:
    """Bring the tags in line with the runs that there are now, one recording at a time."""
    wanted = _wanted()
    rows = Publication.objects.values_list("pk", "run_id", "series", "start_s", "seconds")
    published = {recording: tuple(place) for recording, *place in rows}
    for recording in sorted(wanted.keys() | published.keys()):
        if wanted.get(recording) != published.get(recording):
            _republish(recording, wanted.get(recording))


def _wanted() -> dict[int, Place]:
    """Each dated recording's latest run: by the version in production, where one has run on it."""
    in_production = Q(run__version=F("recording__dataset__burner__posting__alias__version"))
    blocks = StateBlock.objects.filter(offset_s=0, recording__dataset__kept_live=False)
    latest = blocks.values_list("recording").annotate(
        promoted=Max("run", filter=in_production), newest=Max("run")
    )
    runs = {recording: promoted or newest for recording, promoted, newest in latest.order_by()}
    dated = Recording.objects.filter(pk__in=blocks.values("recording"), start__isnull=False)
    return {
        each.pk: (runs[each.pk], burner.series, round(each.start.timestamp()), each.seconds)
        for each in dated.select_related("dataset__burner")
        if each.start and each.pk in runs and (burner := each.dataset.burner)
    }


@transaction.atomic
def _republish(recording: int, place: Place | None) -> None:
    old = Publication.objects.select_for_update().filter(pk=recording).first()
    if old and (place is None or place[1:] != (old.series, old.start_s, old.seconds)):
        history.write(old.series, old.start_s, no_signal(old.seconds), where=_uploaded)
        # Another upload of the same time may have lain beneath. It is published again.
        overlapping = Publication.objects.filter(
            series=old.series, start_s__lt=old.start_s + old.seconds
        )
        overlapping.filter(start_s__gt=old.start_s - F("seconds")).update(run_id=0)
        old.delete()
    if place is None:
        return
    run, series, start_s, seconds = place
    blocks = StateBlock.objects.filter(run=run, recording=recording)
    for offset_s, verdicts, version in blocks.values_list("offset_s", "verdicts", "run__version"):
        values = from_verdicts(unpack(verdicts))
        values["version"], values["origin"] = version, Origin.UPLOAD
        history.write(series, start_s + offset_s, values, where=_better_or_uploaded)
    history.write(series, start_s + seconds, no_signal(1))  # so that pollers see it end
    Publication(recording, run, series, start_s, seconds).save()


def _uploaded(old: Values, _: Values) -> NDArray[np.bool_]:
    return np.asarray(old["origin"] == Origin.UPLOAD)


def _better_or_uploaded(old: Values, new: Values) -> NDArray[np.bool_]:
    return history.better(old, new) | _uploaded(old, new)
