import datetime
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar, overload

from typing_extensions import Unpack

from ._call import NoteWarning as NoteWarning
from ._call import RowError as RowError
from ._explanation import Explanation as Explanation
from ._explanation import Sentence as Sentence

class _DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...

_Frame = TypeVar("_Frame", bound=_DataFrame)
_Path: TypeAlias = str | PathLike[str]
_Rows: TypeAlias = Iterable[Mapping[str, Any]]
_Table: TypeAlias = _DataFrame | _Rows | _Path
_Day: TypeAlias = datetime.date | str
_Records: TypeAlias = list[dict[str, Any]]

class _Classifier(TypedDict, total=False):
    language: str
    quit_months: int | None
    lexicon: _Path | None
    model: _Path | None

class _Options(_Classifier, total=False):
    map: Mapping[str, str] | None
    date_format: str | None
    id_system: str | Sequence[str] | None
    threads: int | None
    errors: Literal["raise", "skip"]

__version__: str

@overload
def classify(
    notes: _Frame,
    *,
    sentences: bool = ...,
    quotes: bool = ...,
    **options: Unpack[_Options],
) -> _Frame: ...
@overload
def classify(
    notes: _Rows,
    *,
    sentences: bool = ...,
    quotes: bool = ...,
    **options: Unpack[_Options],
) -> _Records: ...
@overload
def patients(
    notes: _Frame,
    *,
    as_of: _Day | None = ...,
    index_dates: _Table | None = ...,
    birth_dates: _Table | None = ...,
    **options: Unpack[_Options],
) -> _Frame: ...
@overload
def patients(
    notes: _Rows,
    *,
    as_of: _Day | None = ...,
    index_dates: _Table | None = ...,
    birth_dates: _Table | None = ...,
    **options: Unpack[_Options],
) -> _Records: ...
@overload
def screen(
    notes: _Frame,
    as_of: _Day,
    birth_dates: _Table | None = ...,
    **options: Unpack[_Options],
) -> _Frame: ...
@overload
def screen(
    notes: _Rows,
    as_of: _Day,
    birth_dates: _Table | None = ...,
    **options: Unpack[_Options],
) -> _Records: ...
def explain(
    text: str,
    *,
    date: _Day | None = ...,
    field: Literal["smoking", "tobacco_alcohol"] | None = ...,
    **options: Unpack[_Classifier],
) -> Explanation: ...
