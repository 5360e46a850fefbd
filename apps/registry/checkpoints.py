from django.conf import settings

from ml.checkpoint import Checkpoint


def checkpoint() -> Checkpoint:
    """Where every training keeps its state. It is a cache: deleting it only costs time."""
    return Checkpoint(settings.CACHE_DIR / "training")
