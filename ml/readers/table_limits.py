from dataclasses import dataclass
from ml.readers import limits as base


@dataclass(frozen=True)
class L(base.Limits):
    line_length: int = 2_000_000
    workbook_memory: int = 750_000_000
    columns: int = 16_384


def limits() -> L:
    return L(**vars(base.limits()))
