"""Deciding on one image for a request that is waiting."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.utils import timezone

from apps.historian.models import Question
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
from ml.errors import InputError
from ml.fire.cascade import classify
from ml.fire.examples import Example
from ml.fire.model import FireModel

FIELDS = (
    "label",
    "p_fire",
    "domain",
    "decided_by",
    "needs_review",
    "reason",
    "p_first",
    "p_second",
    "p_opinion",
)


def answer_question(pk: str) -> None:
    row = Question.objects.filter(pk=pk, expires_at__gt=timezone.now())
    if (question := row.first()) is None:
        return
    answer: dict[str, Any]
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(question.image)
        try:
            (decision,) = classify(
                _loaded(question.version), [Example(path=Path(file.name), key=pk)]
            )
            answer = {name: getattr(decision, name) for name in FIELDS}
        except InputError as error:
            answer = {"refusal": str(error)}
    row.update(answer=answer, image=b"")


@lru_cache(maxsize=3)
def _loaded(version: ModelVersion) -> FireModel:
    return FireModel.from_bundle(load_bundle(version))
