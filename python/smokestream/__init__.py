"""Smoking status, pack-years and quit dates from clinical notes.

Notes are a pandas or Polars frame, or dicts, with patient_id, note_id, text and date.
A frame gives a frame of the same kind, and dicts give a list of dicts.

The options are those of the commands: language, quit_months, lexicon, model, map,
date_format, id_system and threads. A bad row raises RowError, unless errors="skip".
"""

from importlib.metadata import version

from ._call import NoteWarning, RowError
from ._explanation import Explanation, Sentence
from ._functions import classify, explain, patients, screen

__all__ = [
    "Explanation",
    "NoteWarning",
    "RowError",
    "Sentence",
    "classify",
    "explain",
    "patients",
    "screen",
]
__version__ = version("smokestream")
