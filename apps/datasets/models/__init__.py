from apps.datasets.models.campaigns import CoalLog, LabelSource, Recording, SpanLabel
from apps.datasets.models.files import Dataset, DatasetKind, SkippedFile, StoredFile, Upload
from apps.datasets.models.pictures import (
    CLASS_NAMES,
    CLASSES,
    SPLITS,
    LabelChange,
    Picture,
    PictureLabel,
    Vote,
)

__all__ = [
    "CLASSES",
    "CLASS_NAMES",
    "SPLITS",
    "CoalLog",
    "Dataset",
    "DatasetKind",
    "LabelChange",
    "LabelSource",
    "Picture",
    "PictureLabel",
    "Recording",
    "SkippedFile",
    "SpanLabel",
    "StoredFile",
    "Upload",
    "Vote",
]
