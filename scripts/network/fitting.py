"""Fits a network to a dataset."""

import json
import random
import time
from collections.abc import Callable
from pathlib import Path

import torch
from dataset import Batch, Dataset
from layers import Network
from torch import Tensor, nn

BATCH, WEIGHT_DECAY = 64, 0.05
# Hiding a term's words makes the network rely on concepts, as it must for a site's new word.
WORDS_HIDDEN, ALL_WORDS_HIDDEN = 0.12, 0.03
# Hiding the rules' findings makes it read for itself.
FINDINGS_HIDDEN = 0.5
# The two vetoes rest on text that may lie beyond what it reads.
ALWAYS_SHOWN = {"rule:veto.other_section", "rule:veto.mothers_pregnancy", "rule:time"}
SAMPLES = 60


def fit(
    network: Network,
    data: Dataset,
    loss: Callable[[Tensor, Batch], Tensor],
    chance: random.Random,
    learning_rate: float,
) -> None:
    is_spelling = torch.tensor(
        [name.startswith(("word:", "ending:")) for name in data.names]
    )
    # A word of only a passage or two would be learnt by heart, so it is often hidden.
    rarity = is_spelling / (1.0 + data.uses)
    is_finding = torch.tensor(
        [name.startswith("rule:") and name not in ALWAYS_SHOWN for name in data.names]
    )
    batches = data.batches(BATCH, chance)
    optimiser = torch.optim.AdamW(
        network.all.parameters(), learning_rate, weight_decay=WEIGHT_DECAY, fused=True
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
        error = loss(network.logits(batch, ~hidden), batch) / BATCH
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
