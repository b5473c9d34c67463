#!/usr/bin/env python3
"""Trains models/network.safetensors. scripts/train-models runs this, in the project's root."""

import argparse
import json
import random
import time
from pathlib import Path

import torch
from compose import Composer
from dataset import LABELS, NO_LABEL, Batch, Dataset
from pretrained import word_vectors
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING, WIDTH, HIDDEN = 64, 64, 64
BATCH, LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 64, 0.006, 0.05, 0.15
# Hiding a term's words makes the network rely on concepts, as it must for a site's new word.
WORDS_HIDDEN, ALL_WORDS_HIDDEN = 0.12, 0.03
# Hiding the rules' findings makes it read for itself.
FINDINGS_HIDDEN = 0.5
# These two rest on text that may lie beyond what it reads, so they are always shown.
FAR_FINDINGS = {"rule:veto.other_section", "rule:veto.mothers_pregnancy"}
MENTION_LOSS, ASIDE_LOSS = 0.2, 0.4
# A feature must occur about this often in the passages.
FEWEST_PASSAGES = 1.5
SAMPLES = 60


class Network:
    def __init__(self, features: int) -> None:
        self.embeddings = nn.Embedding(features, EMBEDDING)
        nn.init.normal_(self.embeddings.weight, std=0.1)
        self.lower = nn.LSTM(EMBEDDING, WIDTH, bidirectional=True)
        self.upper = nn.LSTM(2 * WIDTH, WIDTH, bidirectional=True)
        for weights in self.lower.all_weights + self.upper.all_weights:
            # A forget gate that starts open lets a negation reach the end of a list.
            weights[2].data[WIDTH : 2 * WIDTH] += 1.5
        self.hidden, self.output = (
            nn.Linear(2 * WIDTH, HIDDEN),
            nn.Linear(HIDDEN, len(LABELS)),
        )
        parts = [self.embeddings, self.lower, self.upper, self.hidden, self.output]
        self.all = nn.ModuleList(parts)

    def logits(self, batch: Batch, shown: Tensor) -> Tensor:
        """For each mention. `shown` says which of the batch's features are used."""

        def thinned(values: Tensor) -> Tensor:
            return functional.dropout(values, DROPOUT, self.all.training)

        sums = torch.zeros(len(batch.labels) * batch.steps, EMBEDDING)
        sums = sums.index_add(
            0, batch.feature_steps[shown], self.embeddings(batch.features[shown])
        )
        states = self.lower(
            thinned(sums.view(-1, batch.steps, EMBEDDING).transpose(0, 1))
        )[0]
        states = thinned(self.upper(thinned(states))[0])
        return self.output(
            self.hidden(states[batch.mention_steps, batch.mention_notes]).relu()
        )

    def tensors(self) -> dict[str, Tensor]:
        """As src/network/weights.rs reads them."""
        tensors = {"embeddings": self.embeddings.weight}
        for name, dense in [("hidden", self.hidden), ("output", self.output)]:
            tensors |= {f"{name}.weights": dense.weight.T, f"{name}.bias": dense.bias}
        for layer, lstm in [("lower", self.lower), ("upper", self.upper)]:
            for direction, weights in zip(["forward", "backward"], lstm.all_weights):
                inputs, recurrent, bias, second_bias = weights
                tensors[f"{layer}.{direction}.weights"] = inputs.T
                tensors[f"{layer}.{direction}.recurrent"] = recurrent.T
                tensors[f"{layer}.{direction}.bias"] = bias + second_bias
        return {name: it.detach().half().contiguous() for name, it in tensors.items()}


def loss(logits: Tensor, batch: Batch) -> Tensor:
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
    return (of_notes.sum() + (weights * of_mentions).sum()) / BATCH


def train(data: Dataset, rounds: int, chance: random.Random) -> Network:
    network = Network(len(data.names))
    is_spelling = torch.tensor(
        [name.startswith(("word:", "ending:")) for name in data.names]
    )
    # A word of only a passage or two would be learnt by heart, so it is often hidden.
    uses = data.features.bincount() / rounds
    rarity = is_spelling / (1.0 + uses)
    is_finding = torch.tensor(
        [name.startswith("rule:") and name not in FAR_FINDINGS for name in data.names]
    )
    words, vectors = word_vectors(data.names, uses, EMBEDDING)
    network.embeddings.weight.data[words] = vectors
    batches = data.batches(BATCH, chance)
    optimiser = torch.optim.AdamW(
        network.all.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 200, 1 - step / len(batches))
    )
    started, total = time.monotonic(), 0.0
    for done, notes in enumerate(batches, 1):
        batch = data.batch(notes)
        is_hidden = torch.rand(len(notes), batch.steps) < WORDS_HIDDEN
        is_hidden |= torch.rand(len(notes), 1) < ALL_WORDS_HIDDEN
        hidden = is_hidden.flatten()[batch.feature_steps] & is_spelling[batch.features]
        hidden |= torch.rand(len(batch.features)) < rarity[batch.features]
        is_alone = torch.rand(len(notes)) < FINDINGS_HIDDEN
        hidden |= (
            is_alone[batch.feature_steps // batch.steps] & is_finding[batch.features]
        )
        error = loss(network.logits(batch, ~hidden), batch)
        optimiser.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(network.all.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        total += error.item()
        if done % 1000 == 0:
            seconds = time.monotonic() - started
            print(
                f"{done} of {len(batches)} batches, {seconds:.0f} s, loss {total / 1000:.3f}",
                flush=True,
            )
            total = 0.0
    network.all.eval()
    return network


def write_samples(
    network: Network, data: Dataset, chance: random.Random, path: Path
) -> None:
    """Inputs with the scores that the stored weights give, for a test of the Rust network."""
    network.all.half().float()
    with path.open("w") as out, torch.no_grad():
        for batch in data.singly(SAMPLES, chance):
            steps: list[list[str]] = [[] for _ in range(batch.steps)]
            for step, feature in zip(
                batch.feature_steps.tolist(), batch.features.tolist()
            ):
                steps[step].append(data.names[feature])
            scores = (
                network.logits(batch, batch.features >= 0)
                .softmax(1)
                .double()
                .round(decimals=5)
            )
            sample = {
                "steps": steps,
                "mentions": batch.mention_steps.tolist(),
                "scores": scores.tolist(),
            }
            print(
                json.dumps(sample, ensure_ascii=False, separators=(",", ":")), file=out
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("describer", help="the fit_models example, built")
    parser.add_argument(
        "--rounds", type=int, default=30, help="notes composed around each passage"
    )
    args = parser.parse_args()
    chance = random.Random(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)

    folders = sorted(path.parent for path in Path("models").glob("*/passages"))
    composers = [Composer(folder, chance) for folder in folders]
    notes = [
        note for _ in range(args.rounds) for it in composers for note in it.notes()
    ]
    data = Dataset(notes, args.describer, FEWEST_PASSAGES * args.rounds)
    print(
        f"{len(notes)} notes, {len(data.step_sizes)} steps, {len(data.names)} features",
        flush=True,
    )
    network = train(data, args.rounds, chance)

    names = torch.tensor(list("\n".join(data.names).encode()), dtype=torch.uint8)
    Path("models/network.safetensors").write_bytes(
        save(network.tensors() | {"features": names})
    )
    write_samples(network, data, chance, Path("tests/fixtures/network-scores.jsonl"))


if __name__ == "__main__":
    main()
