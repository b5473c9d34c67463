"""Has the Rust library describe composed notes, and deals them into batches."""

import json
import random
import subprocess
import tempfile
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
    def __init__(
        self,
        notes: list[Note],
        describer: list[str],
        rounds: int,
        kept: float | list[str],
    ) -> None:
        """`notes` hold each passage `rounds` times. `kept` is either the features' names, or in how
        many passages a feature must occur. The caller sets `mention_labels`."""
        with tempfile.TemporaryDirectory() as folder:
            described = Path(folder, "inputs.safetensors")
            lines = "".join(json.dumps(vars(note)) + "\n" for note in notes)
            subprocess.run([*describer, described], input=lines.encode(), check=True)
            columns = {name: it.long() for name, it in load_file(described).items()}
        names = bytes(columns["names"].tolist()).decode().split("\n")
        features, step_sizes = columns["features"], columns["step_sizes"]
        if not isinstance(kept, list):
            is_common = (features.bincount() >= kept * rounds).tolist()
            kept = [name for name, common in zip(names, is_common) if common]
        self.names, numbers = kept, {name: at for at, name in enumerate(kept)}
        features = torch.tensor([numbers.get(name, -1) for name in names])[features]
        is_kept = features >= 0
        self.features = features[is_kept]
        self.uses = self.features.bincount(minlength=len(kept)) / rounds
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
        self.by_rules = columns["mention_rules"].where(rules_are_right, NO_LABEL)
        self.mention_labels = self.by_rules
        places = zip(
            columns["mention_starts"].tolist(), columns["mention_ends"].tolist()
        )
        self.is_marked = torch.tensor(
            [
                note.marks(start, end)
                for note, count in zip(notes, self.note_mentions.tolist())
                for start, end in islice(places, count)
            ]
        )
        print(
            f"{len(notes)} notes, {len(self.step_sizes)} steps, {len(self.names)} features",
            flush=True,
        )

    def batches(self, size: int, chance: random.Random) -> list[list[int]]:
        by_length = defaultdict(list)
        sizes = zip(self.note_steps.tolist(), self.note_mentions.tolist())
        for note, (steps, mentions) in enumerate(sizes):
            if mentions > 0:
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
