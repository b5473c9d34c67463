"""Composes training notes from labelled passages and neutral text, in varied layouts."""

import json
import random
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

# The day on which the passages were taken to be written.
NOTED = "2024-06-15"
SEPARATORS = [" "] * 6 + ["\n"] * 4 + ["\n\n", "\n\n", "  ", "  ", " | ", "\n- "]
# Short passages that can share a note with one of each label, and leave the label alone.
COMPANIONS = {
    "current_smoker": ["current_smoker", "smoker"],
    "past_smoker": ["past_smoker", "smoker", "non_smoker"],
    "smoker": ["smoker"],
    "non_smoker": ["non_smoker"],
    "unknown": ["unknown"],
}
LONGEST_COMPANION = 130
# The lexicons are TOML 1.1, which tomllib does not read.
EXAMPLE = re.compile(r'^example = (".*")\nlabel = "(.*)"', re.MULTILINE)
# Comments, form fields, and test cases whose label rests on their note's date.
NOT_FOR_TRAINING = r"^#|▸|recent|2020|^current_smoker .* ago"
# Stands on both sides of a marked stretch while its note is put together.
MARK = "\0"
# Notes built around a noun such as "former smoker", for each note built around a passage.
SHARE_OF_FRAMES = 0.07


@dataclass(frozen=True)
class Passage:
    text: str
    label: str


@dataclass(frozen=True)
class Note:
    language: str
    date: str | None
    text: str
    label: str
    # The bytes at which each marked stretch starts and ends: a passage about the patient, or a quit's time.
    edges: list[int]

    def marks(self, start: int, end: int) -> bool:
        stretches = zip(self.edges[::2], self.edges[1::2])
        return any(start < last and first < end for first, last in stretches)


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def lexicon_examples(language: str) -> Iterator[Passage]:
    for path in sorted(Path("lexicons", language).glob("*.toml")):
        for text, label in EXAMPLE.findall(path.read_text("utf-8")):
            yield Passage(json.loads(text), label)


def test_cases(language: str) -> Iterator[Passage]:
    """The rows that state the project's conventions. No figure is reported on them."""
    for path in sorted(Path("tests/classifier/cases").glob("*.txt")):
        if (path.stem == "swedish") == (language == "sv"):
            for row in path.read_text("utf-8").splitlines():
                expected, _, text = row.partition(" | ")
                if text and not re.search(NOT_FOR_TRAINING, row):
                    yield Passage(text.replace("⏎", "\n"), expected.split()[0])


class Composer:
    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.language, self.chance = folder.name, chance
        files = [folder / "sentences.jsonl", *sorted(folder.glob("passages/*.jsonl"))]
        rows = [row for file in files for row in read(file)]
        self.passages = [Passage(row["text"], row["label"]) for row in rows]
        self.conventions = [
            *lexicon_examples(self.language),
            *test_cases(self.language),
        ]
        self.passages += self.conventions
        self.quits = [
            with_marks(row["text"], row["quit"]) for row in rows if "quit" in row
        ]
        self.short: dict[str, list[str]] = defaultdict(list)
        for passage in self.passages:
            if len(passage.text) <= LONGEST_COMPANION:
                self.short[passage.label].append(passage.text)
        self.neutral: dict[str, list[str]] = defaultdict(list)
        self.phrases: dict[str, list[Passage]] = defaultdict(list)
        for row in read(folder / "surroundings.jsonl"):
            if "label" in row:
                self.phrases[row["kind"]].append(Passage(row["text"], row["label"]))
            else:
                self.neutral[row["kind"]].append(row["text"])

    def notes(self) -> Iterator[Note]:
        """One note around each passage, and some around nouns."""
        frames = int(len(self.passages) * SHARE_OF_FRAMES) if self.phrases else 0
        for passage in self.passages + [self.framed() for _ in range(frames)]:
            yield self.around(passage)

    def convention_notes(self) -> Iterator[Note]:
        """Each row that states a convention, alone and in a note, and as many nouns after a diagnosis."""
        diagnoses = [it for it in self.neutral["condition"] if " " not in it]
        for passage in self.conventions:
            yield self.styled(marked(passage), passage.label)
            yield self.around(passage)
            if self.phrases:
                noun = self.chance.choice(self.phrases["noun"])
                text = f"{self.chance.choice(diagnoses)} {noun.text}."
                lead = Passage(text[0].upper() + text[1:], noun.label)
                yield self.styled(marked(lead), lead.label)
                yield self.around(lead)

    def quit_notes(self) -> Iterator[Note]:
        """One note around each passage for which it is known which words date the quit."""
        for text in self.quits:
            yield self.styled(
                self.paragraph(text) if self.happens(0.7) else text, "past_smoker"
            )

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def pick(self, kind: str) -> str:
        return self.chance.choice(self.neutral[kind] or self.neutral["sentence"])

    def conditions(self, most: int) -> list[str]:
        picked = [self.pick("condition") for _ in range(self.chance.randint(0, most))]
        return [it for it in picked if not it.startswith(("no ", "negative", "not "))]

    def framed(self) -> Passage:
        """A noun in a sentence about other things, or an item in a list of them."""
        kind = self.chance.choice(["noun", "noun", "noun", "item", "denied"])
        phrase = self.chance.choice(self.phrases[kind])
        if kind == "noun":
            age = self.chance.randint(19, 92)
            lead = self.chance.choice(self.neutral["age"]).replace("#", str(age))
            condition, tail = "with " + self.pick("condition"), self.pick("tail")
            rest = self.chance.choice([condition, tail, f"{condition} {tail}"])
            link = self.chance.choice([" ", " ", ", ", f" {self.pick('person')} "])
            text = f"{lead} {phrase.text}{link}{rest}".strip()
        else:
            items = self.conditions(9 if kind == "denied" else 3) + [phrase.text]
            items += self.conditions(2)
            if len(items) > 1 and (kind == "denied" or self.happens(0.5)):
                items[-1] = ("or " if kind == "denied" else "and ") + items[-1]
            text = f"{self.pick(f'before {kind}')} {', '.join(items)}"
            if kind == "denied" and self.happens(0.1):
                items[-1] = items[-1].removeprefix("or ")
                listed = self.chance.choice(["\n- ", "\n"]).join(["", *items])
                return Passage(f"{self.pick('before denied')}:{listed}", phrase.label)
            if kind == "item" and self.happens(0.15):
                listed = self.chance.choice(["\n- ", "\n", ", ", ". "]).join(items)
                return Passage(f"{self.pick('before relatives')}{listed}", "unknown")
        return Passage(text[0].upper() + text[1:].rstrip(".") + ".", phrase.label)

    def neighbours(self, most: int) -> list[str]:
        kinds = self.chance.choices(
            ["sentence", "line"], [3, 1], k=self.chance.randint(0, most)
        )
        return [self.pick(kind) for kind in kinds]

    def headed(self, text: str) -> str:
        if not self.neutral["heading"]:
            return text
        heading = self.pick(self.chance.choice(["heading", "social heading"]))
        heading = heading.upper() if self.happens(0.4) else heading
        return heading + self.chance.choice([": ", ": ", ":  ", ":\n", "\n"]) + text

    def paragraph(self, text: str) -> str:
        parts = [*self.neighbours(2), text, *self.neighbours(2)]
        if self.happens(0.3):
            at = parts.index(text)
            parts[at] = self.headed(text)
            if self.happens(0.25):
                parts.insert(at, self.pick("family"))
        elif self.happens(0.05):
            parts.append(self.pick("family"))
        separator = self.chance.choice(SEPARATORS)
        runs_on = separator == " " or (separator == "  " and self.happens(0.7))
        return separator.join(ended(part) if runs_on else part for part in parts)

    def around(self, passage: Passage) -> Note:
        text = marked(passage)
        if self.happens(0.8):
            text = self.paragraph(text)
        if self.happens(0.1):
            label = self.chance.choice(COMPANIONS[passage.label])
            companion = marked(Passage(self.chance.choice(self.short[label]), label))
            text = "\n\n".join(self.chance.sample([text, self.paragraph(companion)], 2))
        if self.happens(0.12):
            aside = self.chance.choice(self.short["unknown"])
            if self.happens(0.6):
                text = ended(text) + self.chance.choice(SEPARATORS) + aside
            elif ":" not in aside and self.happens(0.5):
                text = ended(aside) + self.chance.choice(SEPARATORS) + text
            else:
                text = ended(aside) + "\n\n" + self.headed(text)
        return self.styled(text, passage.label)

    def styled(self, text: str, label: str) -> Note:
        styles: list[Callable[[str], str]] = [str, str.upper, str.lower, wrapped]
        pieces = self.chance.choices(styles, [86, 4, 4, 6])[0](text).split(MARK)
        return Note(
            language=self.language,
            date=NOTED if self.happens(0.6) else None,
            text="".join(pieces),
            label=label,
            edges=list(accumulate(len(piece.encode()) for piece in pieces[:-1])),
        )


def marked(passage: Passage) -> str:
    return passage.text if passage.label == "unknown" else MARK + passage.text + MARK


def with_marks(text: str, stretches: list[str]) -> str:
    for stretch in stretches:
        text = text.replace(stretch, MARK + stretch + MARK)
    return text


def ended(text: str) -> str:
    return text if text.rstrip(MARK).endswith((".", "?", "!", '"')) else text + "."


def wrapped(text: str) -> str:
    lines = (
        textwrap.fill(line, 64, drop_whitespace=False) for line in text.split("\n")
    )
    return "\n".join(lines)
