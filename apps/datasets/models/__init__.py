from apps.datasets.models.campaigns import CoalLog, LabelSource, Recording, SpanLabel
from apps.datasets.models.files import Dataset, DatasetKind, SkippedFile, StoredFile, Upload
from apps.datasets.models.pictures import (
    CLASS_NAMES,
    CLASSES,
    SPLITS,
    AnnotationChange,
    AnnotationKind,
    Box,
    BoxLabel,
    LabelChange,
    Picture,
    PictureLabel,
    Vote,
    Votes,
)
from apps.datasets.models.staging import Staged, Staging, VisibleManager
from apps.datasets.models.tables import RememberedMapping, TableFile

__all__ = [
    "CLASSES",
    "CLASS_NAMES",
    "SPLITS",
    "AnnotationChange",
    "AnnotationKind",
    "Box",
    "BoxLabel",
    "CoalLog",
    "Dataset",
    "DatasetKind",
    "LabelChange",
    "LabelSource",
    "Picture",
    "PictureLabel",
    "Recording",
    "RememberedMapping",
    "SkippedFile",
    "SpanLabel",
    "Staged",
    "Staging",
    "StoredFile",
    "TableFile",
    "Upload",
    "VisibleManager",
    "Vote",
    "Votes",
]
