"""Where a video's seconds are cached. It loads OpenCV, so the web process does not import it."""

from django.conf import settings

from ml.burner.second_cache import SecondCache
from ml.burner.view import View
from ml.readers.video import Video


def second_cache(video: Video, sha256: str, view: View) -> SecondCache:
    return SecondCache(video, view, settings.CACHE_DIR / "seconds", sha256)
