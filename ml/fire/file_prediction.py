"""Deciding on image and video files with no database, as `flameweb fire classify` would."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from ml.fire import table
from ml.fire.data.examples import Example, ImageRecord
from ml.fire.data.overlap import overlaps
from ml.fire.evaluation.spot_checks import draw_spot_checks
from ml.fire.inference.decisions import Decision
from ml.fire.inference.three_way import Domain
from ml.fire.methods import FireModel, classify
from ml.hashing import sha256_of
from ml.labels import Split
from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan, FoundFile
from ml.readers.frames import Frame, one_a_second
from ml.readers.image_labels import Annotation, PictureId
from ml.readers.images import as_stored_jpeg, fingerprint
from ml.readers.sources import Skipped, Source
from ml.readers.video import ProgressHook, Video, VideoInfo


def predict_files(
    model: FireModel,
    sources: Sequence[Source],
    scan: FileScan,
    scratch: Path,
    record: Mapping[str, Any],
) -> Iterator[dict[str, Any]]:
    """A row for each image, then one for each second of each video. `record` is the export's."""
    samples: dict[Path, list[tuple[float, Path, int]]] = {}

    def describe(video: Video, on_progress: ProgressHook) -> VideoInfo:
        def sample(frames: Iterator[Frame]) -> None:
            samples[video.path] = []
            for frame in one_a_second(frames):
                image = frame.image()
                (path := scratch / uuid4().hex).write_bytes(as_stored_jpeg(image))
                samples[video.path].append((round(frame.offset_s, 3), path, fingerprint(image)))

        return video.describe(on_progress, sample)

    scan.read(sources, describe=describe)
    scan.skipped += [Skipped(each.name, "It is not a table of labels.") for each in scan.logs]
    found: list[tuple[FoundFile, float | None, Path, int]] = [
        *((image, None, image.source.path, image.fingerprint) for image in scan.images),
        *((video, *sample) for video in scan.videos for sample in samples[video.source.path]),
    ]
    examples = [
        Example(
            path=path,
            key=sha256_of(path),
            fingerprint=its_fingerprint,
            video="" if offset_s is None else file.source.name,
            name=file.source.name,
            offset_s=offset_s,
        )
        for file, offset_s, path, its_fingerprint in found
    ]
    labels = _given_labels(scan, [(file, offset_s) for file, offset_s, *_ in found])
    decisions = classify(model, examples, second_stage_on_all=any(each.label for each in labels))
    scoring = _scoring_columns(examples, decisions, record)
    for example, given, decision, more in zip(examples, labels, decisions, scoring, strict=True):
        row = {
            "path": example.name,
            "offset_s": example.offset_s,
            "given_label": given.label or "",
            "given_smoke": given.smoke,
        } | more
        yield table.as_cells(row | table.decision_fields(decision))


def _given_labels(
    scan: FileScan, pictures: list[tuple[FoundFile, float | None]]
) -> list[Annotation]:
    """Each picture's labels: a table's, or else its folder's."""
    given = [Annotation(label=str(file.label or ""), smoke=file.smoke) for file, _ in pictures]
    if scan.label_tables:
        sources = {file.source for file, _ in pictures}
        files = {source: FileId(source.name, sha256_of(source.path)) for source in sources}
        ids = [PictureId(files[file.source], offset_s) for file, offset_s in pictures]
        for number, annotation in scan.table_annotations(ids).items():
            given[number] = annotation.over(given[number])
    return given


def _scoring_columns(
    examples: Sequence[Example], decisions: Sequence[Decision], record: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    samples = [
        ImageRecord(key=key, fingerprint=its_fingerprint, split=Split(split))
        for key, its_fingerprint, split, _ in record["lessons"]
    ]
    tested_as = {key: label for key, _, split, label in record["lessons"] if split == Split.TEST}
    confident = {
        number: examples[number]
        for number, decision in enumerate(decisions)
        if decision.domain is not Domain.BOUNDARY
    }
    drawn = draw_spot_checks(confident, model=record["sha256"])
    places = {number: place for place, number in enumerate(drawn, 1)}
    for number, overlap in enumerate(overlaps(examples, samples)):
        yield overlap._asdict() | {
            "spot_check": places.get(number),
            "tested_as": tested_as.get(examples[number].key, ""),
        }
