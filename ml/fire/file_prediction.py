"""Deciding on image and video files with no database, as `flameweb fire classify` would."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from ml.fire import table
from ml.fire.data.examples import Example
from ml.fire.inference.cascade import classify
from ml.fire.model import FireModel
from ml.hashing import sha256_of
from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan, FoundFile
from ml.readers.frames import Frame, one_a_second
from ml.readers.image_labels import PictureId
from ml.readers.images import as_stored_jpeg
from ml.readers.sources import Skipped, Source
from ml.readers.video import ProgressHook, Video, VideoInfo


def predict_files(
    model: FireModel, sources: Sequence[Source], scan: FileScan, scratch: Path
) -> Iterator[dict[str, Any]]:
    """A row for each image, then one for each second of each video."""
    samples: dict[Path, list[tuple[float, Path]]] = {}

    def describe(video: Video, on_progress: ProgressHook) -> VideoInfo:
        def sample(frames: Iterator[Frame]) -> None:
            samples[video.path] = []
            for frame in one_a_second(frames):
                (path := scratch / uuid4().hex).write_bytes(as_stored_jpeg(frame.image()))
                samples[video.path].append((round(frame.offset_s, 3), path))

        return video.describe(on_progress, sample)

    scan.read(sources, describe=describe)
    scan.skipped += [Skipped(each.name, "It is not a table of labels.") for each in scan.logs]
    found: list[tuple[FoundFile, float | None, Path]] = [
        *((image, None, image.source.path) for image in scan.images),
        *((video, *sample) for video in scan.videos for sample in samples[video.source.path]),
    ]
    examples = [
        Example(path=path, key=str(path), video="" if offset_s is None else file.source.name)
        for file, offset_s, path in found
    ]
    labels = _given_labels(scan, [(file, offset_s) for file, offset_s, _ in found])
    decisions = classify(model, examples, second_stage_on_all=any(labels))
    for (file, offset_s, _), label, decision in zip(found, labels, decisions, strict=True):
        row = {"path": file.source.name, "offset_s": offset_s, "given_label": label}
        yield table.rounded(
            row | {name: getattr(decision, name) for name in table.DECISION_COLUMNS}
        )


def _given_labels(scan: FileScan, pictures: list[tuple[FoundFile, float | None]]) -> list[str]:
    """Each picture's label: a table's, or else its folder's."""
    labels = [str(file.label or "") for file, _ in pictures]
    if scan.label_tables:
        sources = {file.source for file, _ in pictures}
        files = {source: FileId(source.name, sha256_of(source.path)) for source in sources}
        ids = [PictureId(files[file.source], offset_s) for file, offset_s in pictures]
        for number, (label, _) in scan.table_labels(ids).items():
            labels[number] = label
    return labels
