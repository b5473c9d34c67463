#!/usr/bin/env python3
"""One stage of training the networks in models/. scripts/train-models runs this, in the project's root."""

import argparse
import random
from pathlib import Path

import torch
from compose import Composer
from dataset import LABELS, NO_LABEL, Batch, Dataset
from fitting import fit, write_samples
from layers import EMBEDDING, Network, feature_names
from pretrained import word_vectors
from torch import Tensor
from torch.nn import functional

LABELLER = Path("models/network.safetensors")
# Notes composed around each passage.
LABEL_ROUNDS, QUIT_TIME_ROUNDS, CONVENTION_ROUNDS = 24, 16, 5
LEARNING_RATE, GENTLE_RATE = 0.006, 0.0005
# A feature must occur about this often in the passages.
FEWEST_FOR_LABELS, FEWEST_FOR_QUIT_TIMES = 1.5, 2.5
MENTION_LOSS, ASIDE_LOSS = 0.2, 0.4


def label_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Only the note has a sure label, which must be the highest of its mentions' labels."""
    at_most = logits.softmax(1).flip(1).cumsum(1).flip(1).clamp_min(1e-12).log()
    all_at_most = torch.zeros(len(batch.labels), len(LABELS))
    all_at_most = functional.pad(
        all_at_most.index_add(0, batch.mention_notes, at_most).exp(), (0, 1)
    )
    highest = (all_at_most[:, :-1] - all_at_most[:, 1:]).gather(
        1, batch.labels[:, None]
    )
    of_mentions = functional.cross_entropy(
        logits, batch.mention_labels, ignore_index=NO_LABEL, reduction="none"
    )
    mentions = batch.mention_notes.bincount()[batch.mention_notes]
    # The note's label alone would let a relative's smoking take the patient's label.
    is_aside = batch.mention_labels == LABELS.index("unknown")
    weights = torch.where(is_aside, ASIDE_LOSS, MENTION_LOSS / mentions)
    of_notes = -(highest.clamp_min(0) + 1e-5).log()
    return of_notes.sum() + (weights * of_mentions).sum()


def quit_time_loss(logits: Tensor, batch: Batch) -> Tensor:
    return functional.cross_entropy(logits, batch.mention_labels, reduction="sum")


def fit_labels(
    network: Network, data: Dataset, chance: random.Random, learning_rate: float
) -> None:
    # A mention outside the passages about the patient is surely unknown.
    data.mention_labels = data.by_rules.where(data.is_marked, LABELS.index("unknown"))
    fit(network, data, label_loss, chance, learning_rate)
    network.write(LABELLER, data.names)
    write_samples(network, data, chance, Path("tests/fixtures/network-scores.jsonl"))


def train_labels(
    describer: str, composers: list[Composer], chance: random.Random
) -> None:
    notes = [
        note for _ in range(LABEL_ROUNDS) for it in composers for note in it.notes()
    ]
    data = Dataset(notes, [describer, "labels"], LABEL_ROUNDS, FEWEST_FOR_LABELS)
    network = Network(len(data.names), len(LABELS))
    words, vectors = word_vectors(data.names, data.uses, EMBEDDING)
    network.embeddings.weight.data[words] = vectors
    fit_labels(network, data, chance, LEARNING_RATE)


def train_conventions(
    describer: str, composers: list[Composer], chance: random.Random
) -> None:
    """One more round, gently, in which the project's conventions weigh more."""
    notes = [note for it in composers for note in it.notes()]
    notes += [
        note
        for _ in range(CONVENTION_ROUNDS)
        for it in composers
        for note in it.convention_notes()
    ]
    data = Dataset(notes, [describer, "labels"], 1, feature_names(LABELLER))
    network = Network(len(data.names), len(LABELS))
    network.start_from(LABELLER, data.names)
    fit_labels(network, data, chance, GENTLE_RATE)


def train_quit_times(
    describer: str, composers: list[Composer], chance: random.Random
) -> None:
    notes = [
        note
        for _ in range(QUIT_TIME_ROUNDS)
        for it in composers
        for note in it.quit_notes()
    ]
    data = Dataset(
        notes, [describer, "quit-times"], QUIT_TIME_ROUNDS, FEWEST_FOR_QUIT_TIMES
    )
    data.mention_labels = data.is_marked.long()
    network = Network(len(data.names), 2)
    network.start_from(LABELLER, data.names)
    fit(network, data, quit_time_loss, chance, LEARNING_RATE)
    network.write(Path("models/quit-time.safetensors"), data.names)
    write_samples(network, data, chance, Path("tests/fixtures/quit-time-scores.jsonl"))


def main() -> None:
    trainers = {
        "labels": train_labels,
        "quit-times": train_quit_times,
        "conventions": train_conventions,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=trainers)
    parser.add_argument("describer", help="the fit_models example, built")
    args = parser.parse_args()
    chance = random.Random(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)
    folders = sorted(path.parent for path in Path("models").glob("*/passages"))
    composers = [Composer(folder, chance) for folder in folders]
    trainers[args.stage](args.describer, composers, chance)


if __name__ == "__main__":
    main()
