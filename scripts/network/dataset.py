"""Has the Rust library describe composed notes, and deals them into batches."""

import json
import random
import subprocess
import tempfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from compose import Note
from safetensors.torch import load_file
from torch import Tensor

# The order of the network's scores, which is the document rule's.
LABELS = ["current_smoker", "past_smoker", "smoker", "non_smoker", "unknown"]
NO_LABEL = -100


@dataclass
class Batch:
    """Notes with the same number of steps, so that none needs padding."""

    features: Tensor
    # For each feature, its step among all of the batch.
    feature_steps: Tensor
    steps: int
    mention_notes: Tensor
    mention_steps: Tensor
    # What each mention is known or believed to be, or NO_LABEL.
    mention_labels: Tensor
    labels: Tensor


def starts(sizes: Tensor) -> Tensor:
    return sizes.cumsum(0) - sizes


def spans(firsts: Tensor, sizes: Tensor) -> Tensor:
    """The positions of several ranges, end to end."""
    return (firsts - starts(sizes)).repeat_interleave(sizes) + torch.arange(
        int(sizes.sum())
    )


class Dataset:
    def __init__(self, notes: list[Note], describer: str, fewest_uses: float) -> None:
        with tempfile.TemporaryDirectory() as folder:
            described = Path(folder, "inputs.safetensors")
            lines = "".join(json.dumps(vars(note)) + "\n" for note in notes)
            subprocess.run(
                [describer, "inputs", described], input=lines.encode(), check=True
            )
            columns = {name: it.long() for name, it in load_file(described).items()}
        names = bytes(columns["names"].tolist()).decode().split("\n")
        features, step_sizes = columns["features"], columns["step_sizes"]
        is_common = features.bincount() >= fewest_uses
        self.names = [name for name, common in zip(names, is_common.tolist()) if common]
        is_kept = is_common[features]
        self.features = (is_common.cumsum(0) - 1)[features[is_kept]]
        self.step_sizes = (
            torch.arange(len(step_sizes))
            .repeat_interleave(step_sizes)[is_kept]
            .bincount(minlength=len(step_sizes))
        )
        self.note_steps, self.note_mentions = (
            columns["note_steps"],
            columns["note_mentions"],
        )
        self.mention_steps = columns["mention_steps"]
        self.first_feature = starts(self.step_sizes)
        self.first_step, self.first_mention = (
            starts(self.note_steps),
            starts(self.note_mentions),
        )
        self.labels = torch.tensor([LABELS.index(note.label) for note in notes])

        # Where the rules get a note right, they are a fair guide to which mention says what.
        rules_are_right = (columns["note_rules"] == self.labels).repeat_interleave(
            self.note_mentions
        )
        self.mention_labels = columns["mention_rules"].where(rules_are_right, NO_LABEL)
        # A mention outside the passages about the patient is surely unknown.
        places = iter(columns["mention_bytes"].tolist())
        is_aside = torch.tensor(
            [
                bisect(note.edges, at) % 2 == 0
                for note, count in zip(notes, self.note_mentions.tolist())
                for at in islice(places, count)
            ]
        )
        self.mention_labels[is_aside] = LABELS.index("unknown")

    def batches(self, size: int, chance: random.Random) -> list[list[int]]:
        by_length = defaultdict(list)
        for note, steps in enumerate(self.note_steps.tolist()):
            if steps > 0:
                by_length[steps].append(note)
        batches = []
        for notes in by_length.values():
            chance.shuffle(notes)
            batches += [notes[at : at + size] for at in range(0, len(notes), size)]
        chance.shuffle(batches)
        return batches

    def batch(self, chosen: list[int]) -> Batch:
        notes = torch.tensor(chosen)
        steps = spans(self.first_step[notes], self.note_steps[notes])
        mentions = spans(self.first_mention[notes], self.note_mentions[notes])
        return Batch(
            features=self.features[
                spans(self.first_feature[steps], self.step_sizes[steps])
            ],
            feature_steps=torch.arange(len(steps)).repeat_interleave(
                self.step_sizes[steps]
            ),
            steps=len(steps) // len(chosen),
            mention_notes=torch.arange(len(chosen)).repeat_interleave(
                self.note_mentions[notes]
            ),
            mention_steps=self.mention_steps[mentions],
            mention_labels=self.mention_labels[mentions],
            labels=self.labels[notes],
        )

    def singly(self, count: int, chance: random.Random) -> Iterator[Batch]:
        return (self.batch(notes) for notes in self.batches(1, chance)[:count])
