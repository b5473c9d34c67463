"""The installed package beside the binary that SMOKESTREAM_BINARY names."""

import csv
import datetime
import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import smokestream

ROOT = Path(__file__).parents[2]
NOTES, PEOPLE = ROOT / "docs/examples/notes.jsonl", ROOT / "docs/examples/people.csv"
ROWS = [json.loads(line) for line in NOTES.read_text().splitlines()]
INDEX = [
    {"patient_id": it, "index_date": day}
    for it, day in [
        ("p01", "2018-01-01"),
        ("nobody", "2020-01-01"),
        ("p01", "2024-01-01"),
    ]
]
CALLS = [
    ("classify", {}, []),
    ("classify", {"sentences": True, "quotes": True}, ["--sentences", "--quotes"]),
    ("classify", {"quit_months": 0, "threads": 1}, ["--quit-months", "0"]),
    ("patients", {}, []),
    ("patients", {"as_of": datetime.date(2019, 1, 1)}, ["--as-of", "2019-01-01"]),
    ("patients", {"index_dates": pd.DataFrame(INDEX)}, ["--index-dates", "-"]),
    (
        "screen",
        {"as_of": "2025-07-01", "birth_dates": PEOPLE},
        ["--as-of", "2025-07-01", "--birth-dates", PEOPLE],
    ),
]


def binary(*arguments):
    command = [os.environ["SMOKESTREAM_BINARY"], *arguments]
    piped = "\n".join(json.dumps(row) for row in INDEX)
    return subprocess.run(
        command, input=piped, env={}, capture_output=True, text=True, check=True
    ).stdout


def note(text="Smokes daily.", **more):
    return {
        "patient_id": "p",
        "note_id": "n",
        "date": "2020-01-01",
        "text": text,
    } | more


def as_written(value):
    if pd.isna(value):
        return ""
    if isinstance(value, bool | datetime.date):
        return str(value).lower()[:10]
    return f"{value:g}" if isinstance(value, float) else str(value)


@pytest.mark.parametrize(("name", "options", "flags"), CALLS)
def test_every_kind_of_table_gives_what_the_binary_does(name, options, flags):
    function = getattr(smokestream, name)
    assert function(iter(ROWS), **options) == [
        json.loads(it) for it in binary(name, NOTES, *flags).splitlines()
    ]
    expected = list(
        csv.DictReader(io.StringIO(binary(name, NOTES, *flags, "--format", "csv")))
    )
    for rows in (
        function(pd.DataFrame(ROWS), **options).to_dict("records"),
        function(pl.DataFrame(ROWS), **options).to_dicts(),
    ):
        assert [
            {name: as_written(it) for name, it in row.items()} for row in rows
        ] == expected


def test_a_frames_own_types_names_and_index_are_taken_as_they_are():
    late = pd.Timestamp("2020-03-01 23:30", tz="America/Los_Angeles")
    columns = {
        "mrn": [7.0, 8.0],
        "note_id": ["=1", "007"],
        "text": [b"Never smoker.", "Smokes."],
        "date": [late, pd.NaT],
        "version": [pd.NA, 2],
    }
    frame = pd.DataFrame(columns, index=[9, 4])
    labels = smokestream.classify(frame, map={"patient_id": "mrn"})
    assert frame.assign(label=labels.label).label.tolist() == [
        "non_smoker",
        "current_smoker",
    ]
    assert labels[["patient_id", "note_id"]].to_numpy().tolist() == [
        ["7", "=1"],
        ["8", "007"],
    ]
    assert labels.date[9] == pd.Timestamp("2020-03-01")
    assert pd.isna(labels.date[4])
    indexed = smokestream.classify(
        pd.DataFrame([note(date="2290-01-01")]).set_index("patient_id")
    )
    assert (indexed.groupby("patient_id").size()["p"], indexed.date.iloc[0].year) == (
        1,
        2290,
    )
    for empty in (pd.DataFrame([note()])[:0], pl.DataFrame([note()])[:0]):
        assert smokestream.patients(empty).shape == (0, 31)


def test_events_and_notes_split_over_rows_count_as_in_files():
    correction = {"patient_id": "p", "note_id": "n", "correction": {"pack_years": 30}}
    rows = [
        note("Never ", line=1),
        note("quit: smokes daily.", line=2),
        correction,
        {"patient_id": "p", "merged_into": "q"},
    ]
    survivor = smokestream.patients(pd.DataFrame(rows)).set_index("patient_id").loc["q"]
    assert (survivor.latest_status, survivor.pack_years) == ("current_smoker", 30)


def test_a_bad_row_is_named_and_not_quoted():
    rows = [note(note_id=at) for at in range(900)]
    rows[700]["date"] = "secret"
    with pytest.raises(smokestream.RowError, match=r"notes, row 700: .*date") as caught:
        smokestream.patients(rows)
    assert (
        caught.value.row,
        "secret" in str(caught.value),
        "--" in str(caught.value),
    ) == (700, False, False)
    with pytest.warns(
        smokestream.NoteWarning, match="rows left out: 1\n  notes, row 700"
    ):
        assert len(smokestream.classify(rows, errors="skip")) == 899
    with pytest.raises(smokestream.RowError, match="birth_dates, row 0"):
        smokestream.screen(
            rows[:1], "2024-01-01", [{"patient_id": "p", "birth_date": "never"}]
        )


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        ("Smokes.", {}, "use explain"),
        (["Smokes."], {}, "row 0 is of type str"),
        (pl.LazyFrame([note()]), {}, "must be a pandas or Polars DataFrame"),
        ([note(text=float("nan"))], {}, "row 0.*text"),
        ([note()], {"langauge": "sv"}, "langauge"),
        ([note()], {"language": "xx"}, "xx"),
        ([note()], {"date_format": "us"}, "must be dmy"),
        ([note()], {"map": {"body": "text"}}, "FIELD is one of"),
        ([note()], {"model": "absent.json"}, "absent.json"),
    ],
)
def test_a_wrong_argument_says_what_is_wrong(notes, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        smokestream.classify(notes, **options)


def test_other_threads_run_while_a_note_is_labelled():
    is_in_row, has_run = threading.Event(), threading.Event()

    class Signal:
        def __str__(self):
            is_in_row.set()
            return ""

    smokestream.classify([note()])
    interval = sys.getswitchinterval()
    # With no forced switch, the other thread can run only if the call gives the GIL up.
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: (is_in_row.wait(), has_run.set()))
        other.start()
        smokestream.classify(
            [note("He smokes 1 ppd. " * 5000, extra=Signal())], threads=1
        )
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_an_explanation_marks_the_deciding_words_and_keeps_text_as_text():
    found = smokestream.explain(
        "Café 🙂 & <img src=x>. Quit smoking in 2010, 30 pack-years.",
        date=datetime.date(2020, 1, 1),
    )
    assert (found.label, found.pack_years, found.quit_date) == (
        "past_smoker",
        30,
        "2010",
    )
    assert "smoking" in [
        found.text[start:end] for start, end in found.sentences[0].cues
    ]
    page = found._repr_html_()
    assert ">smoking</mark>" in page
    assert "&amp; &lt;img src=x&gt;" in page
    assert repr(found).startswith("past_smoker, 30 pack-years, quit 2010")


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT / "docs/examples")
    names = {}
    for block in (ROOT / "docs/python.md").read_text().split("```python\n")[1:]:
        exec(block.partition("```")[0], names)  # noqa: S102
    assert names["cohort"].latest_status[0] == "past_smoker"
