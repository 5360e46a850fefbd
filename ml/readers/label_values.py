"""What the values in a table's column of labels stand for."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ml.errors import InputError
from ml.labels import NO_LABEL, State
from ml.readers.class_names import (
    FIRE,
    NON_FIRE,
    SMOKE,
    ClassMeaning,
    class_named,
    table_class_named,
)
from ml.readers.mapping import Meaning

NO_ANNOTATION_FILE = "(no annotation file)"
"""The class of an image that has no YOLO file, in a folder where others have one."""
_YES_NO = {
    **dict.fromkeys(("1", "true", "yes", "是", "有"), True),
    **dict.fromkeys(("0", "false", "no", "否", "无"), False),
}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")

Meanings = dict[str, ClassMeaning | None]
"""Each value of a column, with None for one that is not known."""


class TableKind(Enum):
    STATES = auto()
    """A row gives the state of a video, or of a stretch of time."""
    CLASSES = auto()
    """A row gives the class of an image."""
    FLAGS = auto()
    """A row has a yes or a no in the column of each class."""
    BOXES = auto()
    """A row gives one of the objects in an image."""


def yes_or_no(value: str) -> bool | None:
    return _YES_NO.get(value.lower().removesuffix(".0"))


def is_numeric(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value))


def are_flags(values: Collection[str]) -> bool:
    return bool(values) and all(yes_or_no(value) is not None for value in values)


def is_smoke_heading(heading: str) -> bool:
    return class_named(heading) == SMOKE


def smoke_answer(value: str) -> ClassMeaning | None:
    """What a cell under "smoke" says. It never says anything of fire."""
    if value == NO_LABEL:
        return ClassMeaning(removes_smoke=True)
    if (answer := yes_or_no(value)) is not None:
        return ClassMeaning(smoke=answer)
    named = class_named(value)
    return named if named and named.label is None else None


def state_named(value: str) -> ClassMeaning | None:
    state = State.named(value)
    return None if state is None else ClassMeaning(state.slug)


def is_label_name(value: str) -> bool:
    return bool(table_class_named(value) or state_named(value))


@dataclass(frozen=True)
class LabelColumn:
    name: str
    meanings: Meanings
    guessed_numbers: frozenset[str]
    """Its values 0 and 1, if nothing but convention says that 1 is fire."""

    @classmethod
    def read(
        cls, name: str, counts: Mapping[str, int], kind: TableKind, given: Mapping[str, str]
    ) -> "LabelColumn":
        """`counts` has the number of rows with each value, and `given` a person's meanings."""
        meanings = _guesses(name, counts, kind)
        numbers = {v for v, guess in meanings.items() if is_numeric(v) and guess} - given.keys()
        for value, guess in meanings.items():
            # A guess can say more than a Meaning, as "fire_and_smoke" does, so a match keeps it.
            if (chosen := given.get(value)) and not (guess and guess.meaning == chosen):
                meanings[value] = ClassMeaning.of(_meaning(chosen, value))
        return cls(name, meanings, frozenset(numbers if kind is TableKind.CLASSES else ()))

    @property
    def unknown(self) -> list[str]:
        return [value for value, meaning in self.meanings.items() if meaning is None]


def _meaning(chosen: str, value: str) -> Meaning:
    allowed = [each for each in Meaning if each not in (Meaning.GOOD, Meaning.BAD)]
    if chosen not in allowed:
        raise InputError(f'"{value}" cannot mean "{chosen}". Choose one of {", ".join(allowed)}.')
    return Meaning(chosen)


def _guesses(heading: str, counts: Mapping[str, int], kind: TableKind) -> Meanings:
    if kind is TableKind.STATES:
        return {value: state_named(value) for value in counts}
    meanings = {value: table_class_named(value) for value in counts}
    if kind is TableKind.BOXES:
        # A few files among many images are more likely unfinished work than a set of backgrounds.
        if (missing := counts.get(NO_ANNOTATION_FILE, 0)) > 0:
            usual = missing <= max(10, 0.75 * sum(counts.values()))
            meanings[NO_ANNOTATION_FILE] = NON_FIRE if usual else None
        return meanings
    # Beside a 2, the numbers 0 and 1 count classes, and do not mean no and yes.
    if any(is_numeric(value) and yes_or_no(value) is None for value in counts):
        return meanings
    if is_smoke_heading(heading):
        return {value: smoke_answer(value) for value in counts}
    yes, no = _flag_meanings(heading, kind)
    answers = {value: yes_or_no(value) for value in counts}
    return meanings | {
        v: yes if answer else no for v, answer in answers.items() if answer is not None
    }


def _flag_meanings(heading: str, kind: TableKind) -> tuple[ClassMeaning | None, ...]:
    """What a yes and a no mean under a heading."""
    if kind is TableKind.FLAGS:
        return table_class_named(heading), ClassMeaning()
    named = class_named(heading)
    return (FIRE, NON_FIRE) if named in (None, FIRE) else (named, None)
