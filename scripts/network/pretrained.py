"""Starting vectors for words, from a pretrained encoder."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

# Apache-2.0.
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SPREAD = 0.3
MOST_USES = 30


def word_vectors(names: list[str], uses: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The features that are words of the encoder's, and their principal components."""
    table = load_file(hf_hub_download(ENCODER, "model.safetensors"))
    words = Path(hf_hub_download(ENCODER, "vocab.txt")).read_text("utf-8").split("\n")
    rows = {f"word:{word}": row for row, word in enumerate(words)}
    features = torch.tensor([at for at, name in enumerate(names) if name in rows])
    vectors = table["embeddings.word_embeddings.weight"][
        [rows[names[at]] for at in features]
    ]
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    # The directions that tell the corpus's common words apart matter most.
    weighted = vectors * uses[features].clamp(max=MOST_USES).sqrt()[:, None]
    reduced = vectors @ torch.linalg.svd(weighted, full_matrices=False).Vh[:width].T
    return features, reduced * SPREAD / reduced.std()
