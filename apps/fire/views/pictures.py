"""The page on which a person labels one picture and draws its boxes."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.access import SignedInRequest
from apps.accounts.models import Role, User
from apps.datasets.labels import double_review
from apps.datasets.models import Picture


def picture_context(picture: Picture, user: User, predicted: Sequence[Any] = ()) -> dict[str, Any]:
    """For templates/fire/_picture_editor.html and _picture_labels.html."""
    return {
        "picture": picture,
        "predicted_boxes": predicted,
        "may_label": user.has_role(Role.REVIEWER),
        "history": double_review.visible_history(picture, user),
        "votes": double_review.visible_votes(user).filter(picture=picture),
        "annotation_history": picture.annotation_history.select_related("author"),
    }


def picture(request: SignedInRequest, pk: int, template: str) -> HttpResponse:
    found = get_object_or_404(Picture.objects.select_related("dataset"), pk=pk)
    return render(request, template, picture_context(found, request.user))
