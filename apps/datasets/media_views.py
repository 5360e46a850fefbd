"""Pictures and clips for the pages. Each is re-encoded, so no uploaded file is served as is."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from PIL import Image

from apps.accounts.access import SignedInRequest
from apps.core.errors import cleaned
from apps.datasets.models import Picture, Recording
from ml.readers import clips
from ml.readers.images import as_jpeg, read_image

CLIP_S = 12
THUMBNAIL, LARGE = 320, 2048

cache_for_an_hour = cache_control(private=True, max_age=3600)


class ClipForm(forms.Form):
    seconds = forms.IntegerField(required=False, min_value=1, max_value=CLIP_S)


def jpeg(image: Image.Image, side: int = LARGE) -> HttpResponse:
    image.thumbnail((side, side))
    return HttpResponse(as_jpeg(image), content_type="image/jpeg")


@cache_for_an_hour
def picture(request: SignedInRequest, pk: int, side: int) -> HttpResponse:
    found = get_object_or_404(Picture.objects.select_related("stored"), pk=pk)
    return jpeg(read_image(found.stored.path, at_least=side), side)


@cache_for_an_hour
def frame(request: SignedInRequest, pk: int, second: int) -> HttpResponse:
    recording = get_object_or_404(Recording, pk=pk)
    offset_s = min(second, max(recording.duration_s - 0.1, 0))
    return jpeg(next(recording.video.frames_from(offset_s)).image(), 960)


@cache_for_an_hour
def clip(request: SignedInRequest, pk: int, second: int) -> HttpResponse:
    recording = get_object_or_404(Recording, pk=pk)
    start_s = min(second, max(recording.duration_s - 1, 0))
    length_s = cleaned(ClipForm(request.GET))["seconds"] or CLIP_S
    return HttpResponse(clips.clip(recording.video, start_s, length_s), content_type="video/mp4")
