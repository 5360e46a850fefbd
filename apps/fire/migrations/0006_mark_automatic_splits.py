"""Mark the image sets whose test split a training chose, so that it can grow.

Earlier releases did not record who chose a split. Where that is in doubt, it stays the user's.
"""

import math
import re
from collections import Counter
from itertools import chain
from typing import Any

from django.db import migrations

TEST = re.compile(
    r"test(ing)?(images?|imgs?|photos?|pics?|pictures?|frames?|samples?|data|set|class)?"
)


def mark_automatic_splits(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    changes = apps.get_model("datasets", "LabelChange").objects.using(database)
    for dataset in (
        apps.get_model("datasets", "Dataset").objects.using(database).filter(kind="images")
    ):
        first = dataset.versions.order_by("pk").first()
        if first is None or _has_a_test_folder(dataset):
            continue
        from_a_table = changes.filter(picture__dataset=dataset, source="table").exists()
        names_splits = dataset.pictures.filter(split__in=("train", "validation")).exists()
        if not from_a_table or (not names_splits and _tested_a_fifth_of_each_class(first)):
            dataset.automatic_split = True
            dataset.save(update_fields=["automatic_split"])


def _has_a_test_folder(dataset: Any) -> bool:
    paths = dataset.pictures.filter(split="test").values_list("path", flat=True)
    zips = dataset.uploads.filter(name__iendswith=".zip").values_list("name", flat=True)
    folders = {
        *chain.from_iterable(path.split("/")[:-1] for path in paths),
        *chain.from_iterable(name[: -len(".zip")].split("/") for name in zips),
    }
    return any(TEST.fullmatch("".join(filter(str.isalpha, name.lower()))) for name in folders)


def _tested_a_fifth_of_each_class(version: Any) -> bool:
    counts = version.data.get("images", {})
    total = sum(map(Counter, counts.values()), Counter[str]())
    fifths = {label: math.ceil(0.2 * count) for label, count in total.items()}
    return bool(counts.get("test") == fifths)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_automatic_split"),
        ("fire", "0005_planned_samples_and_same_scene"),
        ("registry", "0005_frozen_weights"),
    ]

    operations = [migrations.RunPython(mark_automatic_splits, migrations.RunPython.noop)]
