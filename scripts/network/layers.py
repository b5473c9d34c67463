"""The network's layers, and its file."""

from pathlib import Path

import torch
from dataset import Batch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING, WIDTH, HIDDEN = 64, 64, 64
DROPOUT = 0.15


class Network:
    def __init__(self, features: int, outputs: int) -> None:
        self.embeddings = nn.Embedding(features, EMBEDDING)
        nn.init.normal_(self.embeddings.weight, std=0.1)
        self.lower = nn.LSTM(EMBEDDING, WIDTH, bidirectional=True)
        self.upper = nn.LSTM(2 * WIDTH, WIDTH, bidirectional=True)
        for weights in self.lower.all_weights + self.upper.all_weights:
            # A forget gate that starts open lets a negation reach the end of a list.
            weights[2].data[WIDTH : 2 * WIDTH] += 1.5
        self.hidden, self.output = (
            nn.Linear(2 * WIDTH, HIDDEN),
            nn.Linear(HIDDEN, outputs),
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

    def start_from(self, path: Path, names: list[str]) -> None:
        """Takes the weights of a stored network, but its last two layers only if it has as many outputs."""
        stored = load_file(path)
        rows = {name: row for row, name in enumerate(feature_names(path))}
        if len(stored["output.bias"]) == self.output.out_features:
            for name, dense in [("hidden", self.hidden), ("output", self.output)]:
                dense.weight.data.copy_(stored[f"{name}.weights"].T)
                dense.bias.data.copy_(stored[f"{name}.bias"])
        shared = [at for at, name in enumerate(names) if name in rows]
        vectors = stored["embeddings"][[rows[names[at]] for at in shared]]
        self.embeddings.weight.data[shared] = vectors.float()
        for layer, lstm in [("lower", self.lower), ("upper", self.upper)]:
            for direction, weights in zip(["forward", "backward"], lstm.all_weights):
                inputs, recurrent, bias, second_bias = (it.data for it in weights)
                inputs.copy_(stored[f"{layer}.{direction}.weights"].T)
                recurrent.copy_(stored[f"{layer}.{direction}.recurrent"].T)
                bias.copy_(stored[f"{layer}.{direction}.bias"])
                second_bias.zero_()

    def write(self, path: Path, names: list[str]) -> None:
        features = torch.tensor(list("\n".join(names).encode()), dtype=torch.uint8)
        path.write_bytes(save(self.tensors() | {"features": features}))


def feature_names(path: Path) -> list[str]:
    return bytes(load_file(path)["features"].tolist()).decode().split("\n")
