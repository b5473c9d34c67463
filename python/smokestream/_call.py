"""Options on their way to the native module, and its answer on the way back."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from os import PathLike
from typing import Any

from . import _tables
from ._native import Engine

BAD_ROWS_NAMED = 5


class RowError(ValueError):
    """A row cannot be read. The message quotes none of it."""

    def __init__(
        self, message: str, table: str = "notes", row: int | None = None
    ) -> None:
        super().__init__(message)
        self.table = table
        self.row = row
        """Its position, from 0. None for a row of a file."""


class NoteWarning(UserWarning):
    """Rows were skipped, or something in them looks like a wrong option."""


@cache
def _shipped(language: str, quit_months: int | None) -> Engine:
    return Engine(language, quit_months, None, None)


def engine(
    *,
    language: str = "en",
    quit_months: int | None = None,
    lexicon: str | PathLike[str] | None = None,
    model: str | PathLike[str] | None = None,
) -> Engine:
    """A site's files are read anew each time, since they may have changed."""
    if lexicon is None and model is None:
        return _shipped(language, quit_months)
    loaded = Engine(language, quit_months, lexicon, model)
    if model is not None and loaded.has_other_lexicon():
        message = "the model was trained with another lexicon; give that one, or train it again"
        warnings.warn(message, NoteWarning, stacklevel=3)
    return loaded


def _in_python(message: str) -> str:
    """The native messages name options as the commands spell them."""
    message = re.sub(r"--map (\w+)=(\w+)", r'map={"\1": "\2"}', message)
    return re.sub(r"--([a-z-]+)", lambda found: found[1].replace("-", "_"), message)


class Call:
    def __init__(
        self,
        tables: Mapping[str, Any],
        as_of: object = None,
        /,
        *,
        map: Mapping[str, str] | None = None,
        date_format: str | None = None,
        id_system: str | Sequence[str] | None = None,
        threads: int | None = None,
        errors: str = "raise",
        **classifier: Any,
    ) -> None:
        if errors not in ("raise", "skip"):
            raise ValueError('errors must be "raise" or "skip"')
        if tables["notes"] is None or _tables.is_path(tables["notes"]):
            raise TypeError(
                "notes must be a pandas or Polars frame, or dicts; for one text, use explain"
            )
        self.tables, self.skips = tables, errors == "skip"
        self.engine = engine(**classifier)
        self.request: dict[str, object] = {
            **{
                name: _tables.to_native(name, tables.get(name))
                for name in ("notes", "birth_dates", "index_dates")
            },
            "as_of": None if as_of is None else str(as_of),
            "map": [f"{field}={name}" for field, name in (map or {}).items()],
            "date_format": date_format,
            "id_system": [id_system]
            if isinstance(id_system, str)
            else list(id_system or []),
            "threads": threads,
            "as_csv": _tables.library_of(tables["notes"]) is not None,
            "skips_bad_rows": self.skips,
        }

    def result(
        self, answer: tuple[bytes, list[tuple[str, int, str]], list[str]]
    ) -> Any:
        records, rejected, doubts = answer
        errors = [self._error(*it) for it in rejected[:BAD_ROWS_NAMED]]
        if errors and not self.skips:
            raise errors[0]
        messages = [_in_python(doubt) for doubt in doubts]
        if errors:
            messages.append(
                "\n  ".join(
                    [f"rows left out: {len(rejected)}", *(str(it) for it in errors)]
                )
            )
        for message in messages:
            warnings.warn(message, NoteWarning, stacklevel=3)
        return _tables.like(self.tables["notes"], records)

    def _error(self, name: str, line: int, fault: str) -> RowError:
        if name not in self.tables or _tables.is_path(self.tables[name]) or line == 0:
            return RowError(f"{name}:{line}: {_in_python(fault)}", name)
        return RowError(f"{name}, row {line - 1}: {_in_python(fault)}", name, line - 1)
