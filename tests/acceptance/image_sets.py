import hashlib
from dataclasses import replace
from datetime import UTC

from ml.fire.data.examples import Example
from ml.fire.data.splitting import split_examples
from ml.labels import Split
from ml.readers.file_scan import FileScan
from ml.readers.sources import walk


def examples_in(folder):
    return [
        Example(
            path=image.source.path,
            key=hashlib.sha256(image.source.path.read_bytes()).hexdigest(),
            is_fire=image.label == "fire",
            fingerprint=image.fingerprint,
            split=image.split,
        )
        for image in FileScan(UTC).read(walk([folder])).images
    ]


def with_smoke(examples):
    """For tower-smoke, where a frame shows smoke if its Pascal VOC file has an object."""
    return [
        replace(e, smoke="<object>" in e.path.with_suffix(".xml").read_text()) for e in examples
    ]


def divided(examples):
    """Training, validation and test, as a training job divides them."""
    placed = list(zip(examples, split_examples(examples, seed=0).splits, strict=True))
    return [[each for each, at in placed if at is split] for split in Split]
