"""A small transformer language model, trained from scratch in one pass. Importing this needs PyTorch."""

import math

import torch
from torch import nn

from techpulse_curation.models.ngram import Ids
from techpulse_curation.store import Device

WIDTH, LAYERS, HEADS, CONTEXT = 128, 2, 4, 64

# On so few tokens, many small steps teach far more than a few large ones.
_SEQUENCES_IN_A_STEP = 8
_SEQUENCES_SCORED_AT_ONCE = 32
_LEARNING_RATE = 2e-3
_WARM_UP = 0.1
_PADDING = -100


class TransformerModel:
    def __init__(self, target: Ids, vocabulary_size: int, device: Device) -> None:
        self._vocabulary_size, self._device = vocabulary_size, device
        self._target = self._sequences(target)

    def bits(self, training: Ids, seed: int) -> float:
        """What the target costs after training on these tokens. The seed decides the first weights and the order."""
        sequences = self._sequences(training)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network, order = _Decoder(self._vocabulary_size).to(self._device), torch.randperm(len(sequences))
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
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary_size, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.norm = nn.LayerNorm(WIDTH)
        self.register_buffer("causal", nn.Transformer.generate_square_subsequent_mask(CONTEXT))
        for weights in (each for each in self.parameters() if each.dim() > 1):
            nn.init.normal_(weights, std=0.02)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        """Their loss, in nats."""
        states = self.tokens(sequences[:, :-1].clamp(min=0)) + self.positions.weight
        for layer in self.layers:
            states = layer(states, self.causal, is_causal=True)
        logits = self.norm(states).flatten(0, 1) @ self.tokens.weight.T
        return nn.functional.cross_entropy(logits, sequences[:, 1:].flatten(), ignore_index=_PADDING, reduction="sum")


def _train(network: _Decoder, batches: tuple[torch.Tensor, ...]) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, betas=(0.9, 0.99), weight_decay=0.1, fused=True)
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        optimizer.zero_grad()
        (network(batch) / (_SEQUENCES_IN_A_STEP * CONTEXT)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
