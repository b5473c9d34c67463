#!/usr/bin/env python3
"""Put plain statements on smoking into notes that have none, and count the labels that change.

    scripts/inserted_statements.py notes.jsonl

Each statement goes in as a section, as a sentence, and as a noun after the patient's age.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from itertools import islice

# For each label: sentences, and nouns.
STATEMENTS = {
    "current_smoker": (
        ["Current smoker.", "The patient smokes one pack per day.", "Smokes daily."],
        ["current smoker", "smoker"],
    ),
    "past_smoker": (
        ["Former smoker.", "The patient quit smoking in 2005.", "Ex-smoker."],
        ["former smoker", "ex-smoker"],
    ),
    "non_smoker": (
        ["Never smoker.", "The patient does not smoke.", "Denies tobacco use."],
        ["never smoker", "nonsmoker"],
    ),
}
KEYWORD = re.compile(r"smok|tobac|cig|nicotin|pack.?y|ppd", re.IGNORECASE)
HEADING = re.compile(r"^[A-Z][A-Z /]{3,}:", re.MULTILINE)
SENTENCE_END = re.compile(r"(?<=[a-z]{3}\.) +(?=[A-Z])")
AGE = re.compile(r"\d+-year-old ")
ANOTHERS_AGE = re.compile(r"(to|[Mm]other is) an? \d|-old (son|daughter)")
# Under these, a statement would be about somebody else or nobody.
NOT_THE_PATIENTS = re.compile(r"FAMILY|INSTRUCTION|BIRTH|NATAL|EDUCATION|GUIDANCE")


def is_patients(text: str, at: int) -> bool:
    headings = HEADING.findall(text, 0, at)
    return not (headings and NOT_THE_PATIENTS.search(headings[-1]))


def is_patients_age(text: str, age: re.Match[str]) -> bool:
    return not ANOTHERS_AGE.search(text, max(0, age.start() - 20), age.end() + 10)


def insertions(
    text: str, label: str, chance: random.Random
) -> Iterator[tuple[str, str]]:
    sentence, noun = map(chance.choice, STATEMENTS[label])
    ends = [
        it.end() for it in SENTENCE_END.finditer(text) if is_patients(text, it.end())
    ]
    for kind, places, words in [
        (
            "section",
            [it.start() for it in HEADING.finditer(text)],
            f"SOCIAL HISTORY: {sentence}\n",
        ),
        ("sentence", ends, sentence + " "),
        (
            "noun",
            [
                it.end()
                for it in islice(AGE.finditer(text), 1)
                if is_patients_age(text, it)
            ],
            noun + " ",
        ),
    ]:
        if places:
            at = chance.choice(places)
            yield kind, text[:at] + words + text[at:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="JSON Lines with a text field")
    parser.add_argument("--binary", default="target/release/smokestream")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    with open(args.notes, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    cases = [
        (kind, label, changed)
        for text in texts
        if not KEYWORD.search(text)
        for label in STATEMENTS
        for kind, changed in insertions(text, label, chance)
    ]
    notes = [
        {"patient_id": "p", "note_id": at, "text": it[2]} for at, it in enumerate(cases)
    ]
    sent = "".join(json.dumps(note) + "\n" for note in notes).encode()
    done = subprocess.run(
        [args.binary, "classify"], input=sent, capture_output=True, check=True
    )
    found = [json.loads(line)["label"] for line in done.stdout.splitlines()]
    wrong = Counter(
        case[0] for case, label in zip(cases, found, strict=True) if label != case[1]
    )
    for kind, count in Counter(case[0] for case in cases).items():
        print(f"{kind}: {wrong[kind]} of {count} changed")
    print(f"all: {1000 * wrong.total() / len(cases):.2f} in 1,000")


if __name__ == "__main__":
    main()
