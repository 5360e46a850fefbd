"""The labels and splits that a table gives to images, and to frames of video."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ml.errors import InputError
from ml.labels import NO_LABEL, UNCLEAR, Label, Split
from ml.readers.file_matching import FileId, FileMatches
from ml.readers.folder_labels import label_named, letters, split_named
from ml.readers.label_tables import YES_NO, LabelRow, LabelTable
from ml.readers.log.options import DecimalMark

MAX_OFFSET_ERROR_S = 0.05
"""A spreadsheet may have rounded a frame's offset to a tenth of a second."""
_OTHER_LABELS = {
    NO_LABEL: "",
    **dict.fromkeys((UNCLEAR, "canttell", "cannottell", "unsure", "uncertain"), UNCLEAR),
}


class PictureId(NamedTuple):
    file: FileId
    """The image, or the video that the frame comes from."""
    offset_s: float | None = None


class ImageLabel(NamedTuple):
    label: str
    """A Label, UNCLEAR, or empty where the label is to be removed."""
    split: Split | None


def image_label(row: LabelRow) -> ImageLabel:
    if row.split and not split_named(row.split):
        raise InputError(f'"{row.split}" is not a split. Use train, validation or test.')
    return ImageLabel(_label(row.label), split_named(row.split))


def _label(text: str) -> str:
    if (answer := YES_NO.get(text.lower().removesuffix(".0"))) is not None:
        return Label.of(answer).value
    if label := label_named(text):
        return label.value
    if (other := _OTHER_LABELS.get(letters(text))) is not None:
        return other
    raise InputError(f'"{text}" is not a label. Use fire, non_fire or unclear.')


def picture_labels(table: LabelTable, pictures: Sequence[PictureId]) -> dict[int, ImageLabel]:
    """The table's label for each picture that it names, by the picture's place in `pictures`."""
    finder = _PictureFinder(table, pictures)
    labels: dict[int, dict[int, ImageLabel]] = defaultdict(dict)
    for row in table.rows:
        with table.skipping(row):
            label = image_label(row)
            labels[finder.index_of(row)][row.line] = label
    return {
        number: max(by_line.values(), key=lambda each: bool(each.split))
        for number, by_line in labels.items()
        if table.agree({line: each.label for line, each in by_line.items()}, "image")
    }


class _PictureFinder:
    """A row with an offset names a frame of a video, and any other row names an image."""

    def __init__(self, table: LabelTable, pictures: Sequence[PictureId]) -> None:
        self._table, rows = table, table.rows
        images: dict[FileId, int] = {}
        videos: dict[FileId, list[tuple[float, int]]] = defaultdict(list)
        for number, (file, offset_s) in enumerate(pictures):
            if offset_s is None:
                images[file] = number
            else:
                videos[file].append((offset_s, number))
        self._images = FileMatches((r.file_id for r in rows if not r.offset), list(images), "image")
        self._videos = FileMatches((r.file_id for r in rows if r.offset), list(videos), "video")
        self._image_numbers = list(images.values())
        self._frames = [sorted(frames) for frames in videos.values()]

    def index_of(self, row: LabelRow) -> int:
        if not row.offset:
            return self._image_numbers[self._images.index_of(row.file_id)]
        frames = self._frames[self._videos.index_of(row.file_id)]
        # Offsets are exported to the millisecond, so 1,001 is most likely just over a second.
        offset_s = self._table.seconds(row.offset, if_in_doubt=DecimalMark.COMMA)
        later = bisect_left(frames, (offset_s,))
        neighbours = frames[max(later - 1, 0) : later + 1]
        nearest_s, number = min(neighbours, key=lambda frame: abs(frame[0] - offset_s))
        if round(abs(nearest_s - offset_s), 3) > MAX_OFFSET_ERROR_S:
            raise InputError(
                f'the set has no frame of "{row.file}" at {row.offset} s. Give the time of one '
                f"that it has, such as {nearest_s}."
            )
        return number
