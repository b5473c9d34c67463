"""Frames and dicts to rows, and records back to the same kind. Neither library is needed."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from typing import Any

CHUNK_ROWS = 256

# Every other column is text: ids, and a quit_date, which may be only a year.
KINDS = {
    "integer": "version revision age start end current_smoker_notes past_smoker_notes smoker_notes non_smoker_notes",
    "number": "confidence pack_years pack_years_low pack_years_high packs_a_day",
    "flag": "deleted never recently_quit pack_years_at_least latest_never",
    "day": "date as_of index_date latest_as_of pack_years_date quit_earliest quit_latest last_smoking_as_of",
}
KIND_OF = {name: kind for kind, names in KINDS.items() for name in names.split()}


def is_path(table: object) -> bool:
    return isinstance(table, str | PathLike)


def library_of(table: object) -> Any:
    """pandas or Polars, if it is one of their frames."""
    loaded = (sys.modules.get(name) for name in ("pandas", "polars"))
    return next((it for it in loaded if it and isinstance(table, it.DataFrame)), None)


def _is_pandas(table: object) -> bool:
    return getattr(library_of(table), "__name__", None) == "pandas"


def to_native(name: str, table: Any) -> object:
    if table is None or is_path(table):
        return table
    if _is_pandas(table):
        return _chunks(_pandas_rows(table))
    if library_of(table):
        return _chunks(table.iter_rows(named=True, buffer_size=CHUNK_ROWS))
    expected = f"{name} must be a pandas or Polars DataFrame, or a list of dicts"
    if isinstance(table, Mapping) or not isinstance(table, Iterable):
        raise TypeError(expected)
    # Listed here, since other threads read the rows, which a database's cursor may not allow.
    rows = list(table)
    for at, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise TypeError(f"{expected}, but row {at} is of type {type(row).__name__}")
    return _chunks(iter(rows))


def _pandas_rows(frame: Any) -> Iterator[Mapping[Any, object]]:
    levels = [
        it for it in frame.index.names if it is not None and it not in frame.columns
    ]
    for start in range(0, len(frame), 8 * CHUNK_ROWS):
        part = frame.iloc[start : start + 8 * CHUNK_ROWS]
        columns = [column.tolist() for _, column in part.items()]
        columns += [part.index.get_level_values(it).tolist() for it in levels]
        names = [*frame.columns, *levels]
        yield from (
            dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)
        )


def _plain(value: Any) -> object:
    """What JSON has no type for. A time keeps its local day."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value).__module__ == "numpy" and value.dtype.kind != "M":
        return _without_nan(value.tolist())
    return dict(value) if isinstance(value, Mapping) else str(value)


def _without_nan(value: object) -> object:
    if isinstance(value, dict):
        return {name: _without_nan(it) for name, it in value.items()}
    if isinstance(value, list):
        return [_without_nan(it) for it in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


_encode = json.JSONEncoder(separators=(",", ":"), default=_plain, skipkeys=True).encode


def _as_json(value: object) -> str:
    return _encode(_without_nan(value))


def _chunks(rows: Iterator[Mapping[Any, object]]) -> object:
    """Lists of dicts, and what writes the values that are not text."""
    return iter(lambda: [dict(row) for row in islice(rows, CHUNK_ROWS)], []), _as_json


def like(notes: object, records: bytes) -> Any:
    """`records` are CSV for a frame, and otherwise JSON Lines."""
    library = library_of(notes)
    if library is None:
        return [json.loads(line) for line in records.splitlines()]
    header = next(csv.reader([records.partition(b"\n")[0].decode()]))
    kinds = {name: KIND_OF.get(name, "text") for name in header}
    if _is_pandas(notes):
        types = {"integer": "Int64", "number": "float64", "flag": "boolean"}
        dtype = {name: types.get(kind, str) for name, kind in kinds.items()}
        frame = library.read_csv(
            io.BytesIO(records), dtype=dtype, keep_default_na=False, na_values=[""]
        )
        # In seconds, since nanoseconds end in 2262, before some shifted dates.
        return frame.astype(
            {name: "datetime64[s]" for name, kind in kinds.items() if kind == "day"}
        )
    types = {
        "integer": library.Int64,
        "number": library.Float64,
        "flag": library.Boolean,
        "day": library.Date,
    }
    schema = {name: types.get(kind, library.String) for name, kind in kinds.items()}
    return library.read_csv(io.BytesIO(records), schema=schema)


def with_index_of(source: Any, result: Any) -> Any:
    """Where each row gave one, so that pandas lines a result's column up with its source."""
    if _is_pandas(source) and _is_pandas(result) and len(source) == len(result):
        # An index that is named like a column would make that name ambiguous.
        names = [None if it in result.columns else it for it in source.index.names]
        result.index = source.index.set_names(names)
    return result
