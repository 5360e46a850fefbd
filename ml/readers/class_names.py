"""The words for fire, smoke and their absence, in the names of folders, files and classes."""

import re
from functools import lru_cache
from typing import NamedTuple

from ml.labels import NO_LABEL, UNCLEAR, Label
from ml.readers.mapping import Meaning

SUFFIX = r"(?:images?|imgs?|photos?|pics?|pictures?|frames?|samples?|data|set|class|图片|图像)?"
NO = r"(?:no|non|not|without|neither|无|非|没有?)"
_YES = r"(?:with|has|is|both|有)?"
_FIRE = r"(?:(?:forest|wild)?(?:fires?|flames?)|明?火|火焰|火灾)"
_SMOKE = r"(?:smoke|烟雾?)"
_AND = r"(?:and|with|but|和)?"


class ClassMeaning(NamedTuple):
    """What a class name says. None means that it says nothing on that point."""

    label: str | None = None
    """A Label, UNCLEAR, a state's slug, or empty where the label is to be removed."""
    smoke: bool | None = None
    removes_smoke: bool = False
    """Whether the smoke label is to be removed."""

    @classmethod
    def of(cls, meaning: Meaning) -> "ClassMeaning":
        if meaning is Meaning.SMOKE:
            return cls(smoke=True)
        return cls() if meaning is Meaning.IGNORED else cls(meaning.value)

    @property
    def meaning(self) -> Meaning:
        """The nearest of the meanings that a person can choose."""
        if self.label:
            return Meaning(self.label)
        return Meaning.SMOKE if self.smoke else Meaning.IGNORED


FIRE, NON_FIRE = ClassMeaning(Label.FIRE.value), ClassMeaning(Label.NON_FIRE.value)
SMOKE = ClassMeaning(smoke=True)
_FORMS = {
    FIRE: rf"{_YES}{_FIRE}|positives?|pos",
    NON_FIRE: rf"{NO}{_FIRE}|normal|neutral|negatives?|neg|正常",
    SMOKE: rf"{_YES}{_SMOKE}",
    ClassMeaning(smoke=False): rf"{NO}{_SMOKE}",
    FIRE._replace(smoke=True): rf"{_YES}(?:{_FIRE}{_AND}有?{_SMOKE}|{_SMOKE}{_AND}有?{_FIRE})",
    FIRE._replace(smoke=False): rf"only{_FIRE}|{_YES}{_FIRE}(?:only|{_AND}{NO}{_SMOKE})",
    NON_FIRE._replace(smoke=True): rf"only{_SMOKE}|{_YES}{_SMOKE}(?:only|{_AND}{NO}{_FIRE})",
    NON_FIRE._replace(smoke=False): (
        rf"neither|{NO}(?:{_FIRE}(?:n?or|{_AND}{NO}){_SMOKE}|{_SMOKE}(?:n?or|{_AND}{NO}){_FIRE})"
    ),
}
_CLASSES = {meaning: re.compile(rf"(?:{form}){SUFFIX}") for meaning, form in _FORMS.items()}
_TABLE_WORDS = {
    **dict.fromkeys((NO_LABEL, "unlabeled"), ClassMeaning("")),
    **dict.fromkeys(
        (UNCLEAR, "canttell", "cannottell", "unsure", "uncertain", "不确定"), ClassMeaning(UNCLEAR)
    ),
}


def letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


@lru_cache(maxsize=1024)
def class_named(name: str) -> ClassMeaning | None:
    word = letters(name)
    return next((meaning for meaning, form in _CLASSES.items() if form.fullmatch(word)), None)


def table_class_named(name: str) -> ClassMeaning | None:
    """A table can also say that an image is unclear, or has no label."""
    return class_named(name) or _TABLE_WORDS.get(letters(name))
