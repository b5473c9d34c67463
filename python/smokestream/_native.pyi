from collections.abc import Mapping
from os import PathLike
from typing import TypeAlias

_Path: TypeAlias = str | PathLike[str] | None
_Answer: TypeAlias = tuple[bytes, list[tuple[str, int, str]], list[str]]

class Engine:
    def __init__(
        self, language: str, quit_months: int | None, lexicon: _Path, model: _Path
    ) -> None: ...
    def has_other_lexicon(self) -> bool: ...
    def classify(
        self, request: Mapping[str, object], by_sentence: bool, quotes: bool
    ) -> _Answer: ...
    def patients(self, request: Mapping[str, object]) -> _Answer: ...
    def screen(self, request: Mapping[str, object]) -> _Answer: ...
    def explain(
        self, text: str, date: str | None, field: str | None
    ) -> tuple[str, str]: ...
