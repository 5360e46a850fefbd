"""The `infer` worker's side: it decides on the image, with models that stay loaded."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.utils import timezone

from apps.fire.models import InferenceRequest
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
from ml.errors import InputError
from ml.fire.data.examples import Example
from ml.fire.methods import FireModel, classify, model_from_bundle
from ml.fire.table import decision_fields


def process_request(pk: str) -> None:
    row = InferenceRequest.objects.filter(pk=pk, expires_at__gt=timezone.now())
    if (request := row.first()) is None:
        return
    result: dict[str, Any]
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(request.image)
        try:
            (decision,) = classify(
                _loaded(request.version), [Example(path=Path(file.name), key=pk)]
            )
            result = decision_fields(decision)
        except InputError as error:
            result = {"error": str(error)}
    row.update(result=result, image=b"")


@lru_cache(maxsize=3)
def _loaded(version: ModelVersion) -> FireModel:
    return model_from_bundle(load_bundle(version))
