"""The four functions. `__init__.pyi` has their exact types."""

from typing import Any

from ._call import Call, engine
from ._explanation import Explanation
from ._tables import with_index_of


def classify(
    notes: Any, *, sentences: bool = False, quotes: bool = False, **options: Any
) -> Any:
    """A label for each note, in their order or, with `sentences`, for each sentence on smoking.

    `quotes` adds the deciding sentences, so that the result holds note text.
    """
    call = Call({"notes": notes}, **options)
    labels = call.result(call.engine.classify(call.request, sentences, quotes))
    return labels if sentences else with_index_of(notes, labels)


def patients(
    notes: Any,
    *,
    as_of: Any = None,
    index_dates: Any = None,
    birth_dates: Any = None,
    **options: Any,
) -> Any:
    """Each patient's smoking history, from all the notes or from those up to `as_of`.

    `index_dates` is a table of patient_id and index_date, and gives one row for each of its own.
    `birth_dates` is a table of patient_id and birth_date, which turns "quit at 55" into a date.
    """
    if as_of is not None and index_dates is not None:
        raise ValueError("give as_of or index_dates, and not both")
    tables = {"notes": notes, "index_dates": index_dates, "birth_dates": birth_dates}
    call = Call(tables, as_of, **options)
    return with_index_of(index_dates, call.result(call.engine.patients(call.request)))


def screen(notes: Any, as_of: Any, birth_dates: Any = None, **options: Any) -> Any:
    """Each patient against the USPSTF's 2021 criteria for lung screening, on the day `as_of`.

    The result is a list for review, not a clinical decision.
    """
    if as_of is None:
        raise ValueError("as_of must be a date, or text such as 2024-06-30")
    call = Call({"notes": notes, "birth_dates": birth_dates}, as_of, **options)
    return call.result(call.engine.screen(call.request))


def explain(
    text: str, *, date: Any = None, field: str | None = None, **options: Any
) -> Explanation:
    """One text's label, with the words that decide it. A notebook shows them marked."""
    day = None if date is None else str(date)
    return Explanation.of(*engine(**options).explain(text, day, field))
