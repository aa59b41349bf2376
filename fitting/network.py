"""Fitting the tagger: `apirec.reading.tagger.Tagger` in PyTorch."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from apirec.arrays import Arrays, pack_lines
from apirec.reading.tagger import NEXT_NEED, Words

WIDTH, HIDDEN = 80, 80
BATCH_SIZE = 48
DROPOUT, FEATURE_DROPOUT = 0.25, 0.15
IGNORED = -100


class Example(NamedTuple):
    words: Words
    lead: Words | None
    tags: list[int]


class Network(nn.Module):
    def __init__(self, features: int, states: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(features, WIDTH, padding_idx=0)
        self.embeddings.weight.data *= 0.1
        self.states = nn.Linear(states, WIDTH, bias=False) if states else None
        self.lead = nn.Linear(WIDTH, WIDTH, bias=False)
        self.directions = nn.ModuleList(nn.GRU(WIDTH, HIDDEN, batch_first=True) for _ in range(2))
        self.output = nn.Linear(2 * HIDDEN, NEXT_NEED + 1)
        self.dropout = nn.Dropout(DROPOUT)

    def embed(self, rows: torch.Tensor, states: torch.Tensor | None) -> torch.Tensor:
        vectors = self.embeddings(rows * (torch.rand(rows.shape) > FEATURE_DROPOUT)).sum(-2)
        return vectors + self.states(states.float()) if self.states else vectors

    def forward(self, words: tuple, leads: tuple) -> torch.Tensor:
        present, in_lead = words[0].any(-1), leads[0].any(-1, keepdim=True)
        lead = (self.embed(*leads) * in_lead).sum(1) / in_lead.sum(1).clamp(min=1)
        inputs = self.dropout(self.embed(*words) + self.lead(lead)[:, None])
        # Each sentence reversed within its own length, so that padding always comes last.
        back = (present.sum(1, keepdim=True) - 1 - torch.arange(present.shape[1])).clamp(min=0)
        rows = torch.arange(len(back))[:, None]
        forward = self.directions[0](inputs)[0]
        backward = self.directions[1](inputs[rows, back])[0][rows, back]
        return self.output(self.dropout(torch.cat([forward, backward], -1)))


def fit(examples: list[Example], epochs: int) -> Arrays:
    """The arrays that `Tagger` reads."""
    torch.manual_seed(0)
    counts = Counter(f for each in examples for word in each.words.features for f in word)
    features = ["", *sorted(feature for feature, count in counts.items() if count >= 4)]
    index = {feature: row for row, feature in enumerate(features)}
    size = 0 if examples[0].words.states is None else examples[0].words.states.shape[1]
    nothing = Words([[""] * len(examples[0].words.features[0])], np.zeros((1, size), np.float16))

    def padded(sentences: list[Words]) -> tuple:
        rows = [torch.tensor([[index.get(f, 0) for f in w] for w in s.features]) for s in sentences]
        states = [torch.from_numpy(each.states) for each in sentences] if size else None
        return pad_sequence(rows, True), states and pad_sequence(states, True)

    shuffle = random.Random(0).shuffle
    shuffle(examples)
    examples.sort(key=lambda each: len(each.tags))
    batches = []
    for start in range(0, len(examples), BATCH_SIZE):
        batch = examples[start : start + BATCH_SIZE]
        tags = pad_sequence([torch.tensor(each.tags) for each in batch], True, IGNORED)
        leads = padded([each.lead or nothing for each in batch])
        batches.append((padded([each.words for each in batch]), leads, tags))

    network = Network(len(features), size)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 6e-3, total_steps=epochs * len(batches), pct_start=0.1
    )
    for _ in range(epochs):
        shuffle(batches)
        for words, leads, tags in batches:
            logits = network(words, leads).flatten(0, 1)
            loss = nn.functional.cross_entropy(logits, tags.flatten(), label_smoothing=0.02)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    return {"features": pack_lines(features), **_export(network)}


def _export(network: Network) -> Arrays:
    def both(name: str) -> torch.Tensor:
        return torch.stack([getattr(gru, name) for gru in network.directions])

    tensors = {
        "embeddings": network.embeddings.weight,
        "lead": network.lead.weight.T,
        "input": both("weight_ih_l0").mT,
        "input_bias": both("bias_ih_l0")[:, None],
        "hidden": both("weight_hh_l0").mT,
        "hidden_bias": both("bias_hh_l0")[:, None],
        "output": network.output.weight.T,
        "output_bias": network.output.bias,
    }
    if network.states:
        tensors["states"] = network.states.weight.T
    return {name: each.detach().half().contiguous().numpy() for name, each in tensors.items()}
