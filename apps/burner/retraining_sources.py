"""Describing each campaign on the retraining form: its labels, and what is left out."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.training_data import TrainingData, TrainingRecording
from apps.core.template_filters import duration
from apps.datasets.models import SpanLabel
from apps.registry.retraining import Source
from ml.burner.evaluation.ground_truth import Span, labels_by_second
from ml.burner.evaluation.same_footage import FootageIndex, Place
from ml.burner.states.episodes import episodes
from ml.labels import FLAME_STATES, UNLABELLED


class LabelCounter:
    """Counts people's labels, and those that an earlier version did not learn."""

    def __init__(self, before: TrainingData) -> None:
        self._learnt = FootageIndex[TrainingRecording]()
        for each in before.recordings:
            if each.labels:
                self._learnt.add(each.footage_place, each)

    def count(self, labelled: Iterable[tuple[Place, NDArray[np.int8]]]) -> dict[str, Any]:
        totals, new = np.zeros(len(FLAME_STATES), int), 0
        for place, labels in labelled:
            known = labels != UNLABELLED
            if known.any():
                totals += np.bincount(labels[known], minlength=len(totals))
                new += int((known & (labels != self._learnt_labels(place, len(labels)))).sum())
        slugs = (state.slug for state in FLAME_STATES)
        return {"labels": dict(zip(slugs, totals.tolist(), strict=True)), "new": new}

    def _learnt_labels(self, place: Place, seconds: int) -> NDArray[np.int8]:
        spans = [
            Span(state, copy.convert(start_s), max(copy.convert(end_s), 0))
            for copy in self._learnt.copies(place)
            for state, start_s, end_s in episodes(
                copy.value.from_people(math.ceil(max(span.end_s for span in copy.value.labels)))
            )
            if state != UNLABELLED
        ]
        return labels_by_second(spans, seconds)


def chosen_source(
    campaign: Campaign, number: int, data: TrainingData, counter: LabelCounter
) -> Source:
    summary, seconds = data.campaigns[number], {r.pk: r.seconds for r in campaign.recordings}
    recordings = data.recordings_of(number)
    used_s = sum(int((~each.is_left_out(seconds[each.id])).sum()) for each in recordings)
    notes = [f"It gives {duration(used_s)} of video."]
    if summary.logs:
        lag = "to be estimated" if summary.lag_s is None else f"of {summary.lag_s} s"
        names = ", ".join(log["name"] for log in summary.logs)
        notes.append(f"The log {names} labels it too, with a lag {lag}.")
    if summary.repeated_s:
        notes.append(
            f"{duration(summary.repeated_s)} of it is the same footage as in "
            f"{_campaigns_sharing_footage(campaign, data)}, and counts once."
        )
        if SpanLabel.objects.filter(recording__dataset=campaign.dataset).exists():
            notes.append(
                "Labels that were given here on that footage are counted there, and would be lost "
                "if this campaign were discarded."
            )
    if summary.tested_s:
        notes.append(
            f"{duration(summary.tested_s)} is left out, because a test campaign "
            "has the same footage."
        )
    if used_s + summary.repeated_s + summary.tested_s < sum(seconds.values()):
        notes.append("It has no log, so only its labelled seconds are learnt.")
    if not campaign.dataset.burner_confirmed:
        notes.append(f"Nobody has confirmed that it shows {campaign.dataset.burner}.")
    labelled = (
        (each.footage_place, each.from_people(seconds[each.id]))
        for each in recordings
        if each.labels
    )
    return Source(dataset=campaign.dataset, chosen=True, notes=notes, **counter.count(labelled))


def _campaigns_sharing_footage(campaign: Campaign, data: TrainingData) -> str:
    """The names of the other campaigns from which this one's footage is learnt."""
    learnt = FootageIndex[int]()
    for each in data.recordings:
        learnt.add(each.footage_place, each.campaign)
    found = {copy.value for place in campaign.places for copy in learnt.copies(place)}
    others = (data.campaigns[number] for number in sorted(found))
    names = [each.name for each in others if each.id != campaign.dataset.pk]
    return " and ".join(names) or "another of its recordings"


def other_source(dataset: Any, burners: set[int], counter: LabelCounter) -> Source:
    notes = []
    if dataset.test_only:
        notes.append("It is kept for testing.")
    elif dataset.burner_id not in burners:
        notes.append(f"It shows another burner, {dataset.burner}.")
    elif dataset.has_log:
        notes.append("It has a log. Choose it to learn from it, or leave it as a fair test.")
    campaign = Campaign.whole(dataset) if dataset.labelled else Campaign(dataset, [])
    labelled = (
        (place, labels_by_second(spans, recording.seconds))
        for recording, place, spans in zip(
            campaign.recordings, campaign.places, campaign.spans, strict=True
        )
    )
    return Source(dataset=dataset, chosen=False, notes=notes, **counter.count(labelled))
