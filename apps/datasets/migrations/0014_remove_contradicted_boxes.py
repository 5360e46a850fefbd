from typing import Any

from django.db import migrations
from django.db.models import Q

FIELDS = ("label", "left", "top", "right", "bottom")


def remove_contradicted_boxes(apps: Any, editor: Any) -> None:
    """Labelling a picture as not fire used to leave its imported fire boxes in place."""
    pictures, boxes, changes = (
        apps.get_model("datasets", name).objects.using(editor.connection.alias)
        for name in ("Picture", "Box", "AnnotationChange")
    )
    no_fire = Q(label="fire", picture__label="non_fire")
    contradicted = boxes.filter(no_fire | (Q(label="smoke") & ~Q(picture__smoke=True)))
    relabelled = pictures.filter(pk__in=boxes.filter(no_fire).values("picture"))
    for pk, author in relabelled.exclude(labelled_by=None).values_list("pk", "labelled_by"):
        own = boxes.filter(picture=pk).order_by("pk")
        changes.create(
            picture_id=pk,
            kind="boxes",
            replaced=list(own.values(*FIELDS)),
            value=list(own.exclude(pk__in=contradicted.filter(picture=pk)).values(*FIELDS)),
            author_id=author,
        )
    contradicted.delete()


class Migration(migrations.Migration):
    dependencies = [("datasets", "0013_annotation_history")]

    operations = [migrations.RunPython(remove_contradicted_boxes)]
