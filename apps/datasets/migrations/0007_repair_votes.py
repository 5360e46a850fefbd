"""0.1.0 could count two votes by one person, and let a later vote reopen a settled conflict."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Subquery


def clear_stale_agreement(apps: Any, editor: Any) -> None:
    """A picture stayed marked as agreed after its votes' label had been removed."""
    pictures = apps.get_model("datasets.Picture").objects.using(editor.connection.alias)
    pictures.filter(agreed=True, labelled_by=None).update(agreed=False)


def withdraw_extra_votes(apps: Any, editor: Any) -> None:
    votes = apps.get_model("datasets.Vote").objects.using(editor.connection.alias)
    standing = votes.filter(withdrawn_by=None)
    settled, same_picture = standing.exclude(settled_by=None), {"picture": OuterRef("picture")}
    # Votes that an engineer closed by removing the label.
    settled.filter(picture__label="").update(withdrawn_by=F("settled_by"))
    settled.filter(picture__agreed=True).update(withdrawn_by=F("settled_by"))
    # Votes on a settled picture, and then all but the latest of each person's.
    late = standing.filter(Exists(settled.filter(**same_picture)), settled_by=None)
    late.update(withdrawn_by=F("batch"))
    later = standing.filter(**same_picture, reviewer=OuterRef("reviewer"), pk__gt=OuterRef("pk"))
    standing.filter(Exists(later)).update(withdrawn_by=F("batch"))


def count_again(apps: Any, editor: Any) -> None:
    """A label that one person's votes made is removed, and a conflict that has gone is cleared."""
    changes = apps.get_model("datasets.LabelChange").objects.using(editor.connection.alias)
    for picture, votes in _by_picture(apps, editor):
        labels = [vote.label for vote in votes if not vote.withdrawn_by and not vote.settled_by]
        if picture.agreed and len(labels) < 2:
            changes.create(
                picture=picture,
                replaced=picture.label,
                replaced_author_id=picture.labelled_by_id,
                source="undo",
            )
            picture.label, picture.labelled_by_id, picture.agreed = "", None, False
            picture.save(update_fields=["label", "labelled_by", "agreed"])
        if picture.disputed and len({picture.label, *labels} - {""}) < 2:
            picture.disputed = False
            picture.save(update_fields=["disputed"])


def mark_first_pairs(apps: Any, editor: Any) -> None:
    """The second person's first vote, and the vote before it, if the picture had no label.

    0.1.0 did not record which picture of a batch was shown, and which were its near-duplicates. A
    vote does not count if its batch had another still of the same group.
    """
    rows = apps.get_model("datasets.Vote").objects.using(editor.connection.alias)
    stills = rows.filter(picture__offset_s=None).values_list("batch", "picture__group")
    alike, marked = Counter(stills.iterator()), []
    for picture, votes in _by_picture(apps, editor):
        turns = [list(own) for _, own in groupby(votes, attrgetter("reviewer_id"))]
        pair = [turns[0][-1], turns[1][0]] if len(turns) > 1 else []
        if not any(vote.label_then or alike[vote.batch, picture.group] > 1 for vote in pair):
            marked += [vote.pk for vote in pair]
    for start in range(0, len(marked), 5000):
        rows.filter(pk__in=marked[start : start + 5000]).update(in_first_pair=True)


def _by_picture(apps: Any, editor: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Each picture that has votes, with all of them in order."""
    votes = apps.get_model("datasets.Vote").objects.using(editor.connection.alias)
    earlier = apps.get_model("datasets.LabelChange").objects.filter(
        picture=OuterRef("picture"), created_at__lt=OuterRef("created_at")
    )
    votes = votes.annotate(label_then=Subquery(earlier.order_by("-pk").values("label")[:1]))
    ordered = votes.select_related("picture").order_by("picture_id", "pk")
    return (
        (picture, list(own)) for picture, own in groupby(ordered.iterator(), attrgetter("picture"))
    )


class Migration(migrations.Migration):
    dependencies = [("datasets", "0006_vote_in_first_pair")]

    operations = [
        migrations.RunPython(clear_stale_agreement),
        migrations.RunPython(withdraw_extra_votes),
        migrations.RunPython(count_again),
        migrations.RunPython(mark_first_pairs),
    ]
