#!/usr/bin/env python3
"""Write train.csv and test.csv of made-up form fields, as many as Caccamisi et al. had.

The words are invented and the labels follow a rule with 1% noise, so the files measure time and
memory. They say nothing about accuracy on real text.
"""

import argparse
import csv
import itertools
import random
from collections.abc import Iterable
from pathlib import Path

LABEL_SHARES = {"current_smoker": 48, "past_smoker": 33, "non_smoker": 10, "unknown": 9}
NOISE = 0.01
SYLLABLES = ["".join(pair) for pair in itertools.product("bdgklmnprstvz", "aeiou")]


class Words:
    """Invented words, drawn with the long tail of natural language."""

    def __init__(self, rng: random.Random, count: int) -> None:
        self.rng = rng
        self.words = ["".join(rng.choices(SYLLABLES, k=4)) for _ in range(count)]
        self.cumulative = list(
            itertools.accumulate(1 / rank for rank in range(1, count + 1))
        )

    def draw(self, count: int = 1) -> list[str]:
        return self.rng.choices(self.words, cum_weights=self.cumulative, k=count)


class Fields:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.filler = Words(rng, 15_000)
        self.negations = Words(rng, 5)
        self.cues = {label: Words(rng, 300) for label in LABEL_SHARES}

    def draw(self) -> tuple[str, str]:
        rng, labels = self.rng, list(LABEL_SHARES)
        (label,) = rng.choices(labels, weights=list(LABEL_SHARES.values()))
        cue = self.cues[label].draw()
        # Word order matters: a negation counts only just before a cue.
        if label == "non_smoker" and rng.random() < 0.5:
            cue = self.negations.draw() + self.cues["current_smoker"].draw()
        words = (
            self.filler.draw(rng.randint(0, 4))
            + cue
            + self.filler.draw(rng.randint(1, 5))
        )
        if rng.random() < 0.1:
            words += self.negations.draw()
        return " ".join(words), rng.choice(labels) if rng.random() < NOISE else label


def write(path: Path, rows: Iterable[tuple[str, str, int]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["field", "text", "label", "count"])
        writer.writerows(("smoking", *row) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--rows", type=int, default=85_509, help="distinct training rows"
    )
    args = parser.parse_args()

    fields = Fields(random.Random(1))
    train: dict[str, str] = {}
    while len(train) < args.rows:
        train.setdefault(*fields.draw())
    args.folder.mkdir(parents=True, exist_ok=True)
    # A few texts make up most occurrences, and nine in ten occur once.
    counts = (1 + args.rows * 10 // int(rank**1.5 + 9) for rank in itertools.count(1))
    write(
        args.folder / "train.csv",
        ((*row, count) for row, count in zip(train.items(), counts)),
    )
    write(
        args.folder / "test.csv", ((*fields.draw(), 1) for _ in range(args.rows // 10))
    )


if __name__ == "__main__":
    main()
