import hashlib
from datetime import UTC

from ml.fire.examples import Example, Split
from ml.fire.splitting import split_up
from ml.readers.sources import walk
from ml.readers.survey import Survey


def examples_in(folder):
    return [
        Example(
            path=image.source.path,
            key=hashlib.sha256(image.source.path.read_bytes()).hexdigest(),
            is_fire=image.label == "fire",
            fingerprint=image.fingerprint,
            split=image.split,
        )
        for image in Survey(UTC).read(walk([folder])).images
    ]


def divided(examples):
    """Training, validation and test, as a training job divides them."""
    placed = list(zip(examples, split_up(examples, seed=0).splits, strict=True))
    return [[each for each, at in placed if at is split] for split in Split]
