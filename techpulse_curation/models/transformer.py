"""A small transformer language model, trained from scratch in one pass. Importing this needs PyTorch."""

import math

import numpy as np
import torch
from torch import nn

from techpulse_curation.models.ngram import Ids
from techpulse_curation.store import Device

WIDTH, LAYERS, HEADS, CONTEXT = 128, 2, 4, 64

# On so few tokens, many small steps teach far more than a few large ones.
_SEQUENCES_IN_A_STEP = 8
_SEQUENCES_SCORED_AT_ONCE = 32
_LEARNING_RATES = {"tokens": 0.05, "positions": 0.05, "layers": 0.001, "norm": 0.001, "head": 0.004}
_WARM_UP = 0.05
_PADDING = -100


class TransformerModel:
    def __init__(self, target: Ids, vocabulary_size: int, device: Device) -> None:
        self._vocabulary_size, self._device = vocabulary_size, device
        self._target = self._sequences(target)

    def bits(self, training: Ids, seed: int) -> float:
        """What the target costs after training on these tokens. The seed decides the first weights and the order."""
        sequences = self._sequences(training)
        counts = torch.from_numpy(np.bincount(training, minlength=self._vocabulary_size)).float()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network, order = _Decoder(counts).to(self._device), torch.randperm(len(sequences))
        _train(network, sequences[order].split(_SEQUENCES_IN_A_STEP))
        with torch.inference_mode():
            nats = sum(network(batch).item() for batch in self._target.split(_SEQUENCES_SCORED_AT_ONCE))
        return nats / math.log(2)

    def _sequences(self, tokens: Ids) -> torch.Tensor:
        """Each begins with the last token of the one before it, so that every token is predicted once."""
        padding = (1, -len(tokens) % CONTEXT)
        padded = nn.functional.pad(torch.from_numpy(tokens.astype("int64")), padding, value=_PADDING)
        return padded.unfold(0, CONTEXT + 1, CONTEXT).to(self._device)


class _Decoder(nn.Module):
    """It starts as a unigram model of its sample. From random guesses, runs would differ more than corpora do."""

    def __init__(self, counts: torch.Tensor) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(len(counts), WIDTH), nn.Embedding(CONTEXT, WIDTH)
        layers = [
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        ]
        self.layers, self.norm, self.head = nn.ModuleList(layers), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, len(counts))
        self.register_buffer("causal", nn.Transformer.generate_square_subsequent_mask(CONTEXT))
        for embedding in (self.tokens, self.positions):
            nn.init.normal_(embedding.weight, std=0.3)
        for output in (self.head, *(each for layer in layers for each in (layer.linear2, layer.self_attn.out_proj))):
            nn.init.zeros_(output.weight)
        self.head.bias = nn.Parameter(counts.log1p())

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        """Their loss, in nats."""
        states = self.tokens(sequences[:, :-1].clamp(min=0)) + self.positions.weight
        for layer in self.layers:
            states = layer(states, self.causal, is_causal=True)
        logits = self.head(self.norm(states)).flatten(0, 1)
        return nn.functional.cross_entropy(logits, sequences[:, 1:].flatten(), ignore_index=_PADDING, reduction="sum")


def _train(network: _Decoder, batches: tuple[torch.Tensor, ...]) -> None:
    groups = [{"params": part.parameters(), "lr": _LEARNING_RATES[name]} for name, part in network.named_children()]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _pace((step + 0.5) / len(batches)))
    for batch in batches:
        optimizer.zero_grad()
        (network(batch) / (_SEQUENCES_IN_A_STEP * CONTEXT)).backward()
        optimizer.step()
        schedule.step()


def _pace(done: float) -> float:
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
