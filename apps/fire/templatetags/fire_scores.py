"""Fire scores for the pages of `registry`, which cannot import this app."""

from collections.abc import Iterable

from django import template

from apps.fire.accuracy import Accuracy, on_test_images
from apps.registry.models import ModelVersion

register = template.Library()


@register.filter
def with_test_accuracy(
    versions: Iterable[ModelVersion],
) -> list[tuple[ModelVersion, Accuracy | None]]:
    """Pair each version with its accuracy by today's labels, if it is a fire model that has one."""
    listed = list(versions)
    found = on_test_images(listed)
    return [(version, found.get(version.pk)) for version in listed]
