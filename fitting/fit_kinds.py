"""Fitting the classifier of kinds of API, and the regression for what a kind of app needs."""

from collections import Counter

import corpus
import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from apirec import Catalog
from apirec.arrays import Arrays, pack_lines
from apirec.reading.kinds import NONE, AppKinds
from apirec.text.encoder import Encoder
from apirec.text.vector_cache import encode_cached
from apirec.text.words import stems

CATALOG_WEIGHT = 0.5  # a catalog's own wording is not how people ask
HIDDEN, EPOCHS, BATCH_SIZE = 128, 14, 256
DROPOUT, WORD_DROPOUT = 0.25, 0.5


def phrases(catalog: Catalog, part: corpus.Part, languages: bool) -> list[tuple[str, list, float]]:
    """Each phrase, with its tags and its weight."""
    marks = [mark for form in corpus.needs(part).values() for mark in form]
    marks += [mark for each in corpus.written(part, languages) for mark in each.marks]
    found = [
        (mark.text, mark.kinds or [NONE], 1.0)
        for mark in dict.fromkeys(marks)
        if mark.kinds or mark.label == "?"
    ]
    for _, cell in corpus.rows("filler"):
        found += [(text, [NONE], 0.5) for text in corpus.items(cell) if corpus.in_part(text, part)]
    for api in catalog.apis:
        texts = (api.description, *api.operations)
        found += [(text, api.tags[:1], CATALOG_WEIGHT) for text in texts]
    found += [(tag.replace("-", " "), [tag], 2.0) for tag in {a.tags[0]: 0 for a in catalog.apis}]
    for app in catalog.apps:
        if len(app.apis) == 1 and not app.tags:
            tags = catalog.apis[catalog.api_index[app.apis[0]]].tags[:1]
            found.append((app.description, tags, CATALOG_WEIGHT))
    return found


def fit_kinds(
    catalog: Catalog, part: corpus.Part, encoder: Encoder | None, languages: bool
) -> Arrays:
    """The arrays that `ApiKinds` reads."""
    rows = phrases(catalog, part, languages)
    compounds = {kind for _, kinds, _ in rows for kind in kinds if "+" in kind}
    tags = [NONE, *sorted({api.tags[0] for api in catalog.apis} | compounds)]
    targets = torch.zeros(len(rows), len(tags))
    for row, (_, kinds, weight) in zip(targets, rows, strict=True):
        columns = [tags.index(kind) for kind in kinds if kind in tags]
        row[columns] = 1.0
        row[columns[:1]] = 3.0
        row *= weight / row.sum().clamp(min=1)
    texts = [text for text, _, _ in rows]
    vectors = encode_cached(encoder, texts, "query") if encoder else np.zeros((len(rows), 0))
    inputs = torch.from_numpy(vectors.astype(np.float32))
    bags = [sorted(set(stems(text))) for text in texts]
    counts = Counter(root for bag in bags for root in bag)
    roots = sorted(root for root, count in counts.items() if count >= (3 if encoder else 2))
    index = {root: row for row, root in enumerate(roots, 1)}
    words = pad_sequence([torch.tensor([index.get(r, 0) for r in [*b, ""]]) for b in bags], True)
    shares = torch.tensor([[max(len(bag), 1) ** -0.5] for bag in bags])

    torch.manual_seed(0)
    embeddings = nn.EmbeddingBag(len(roots) + 1, HIDDEN, mode="sum", padding_idx=0)
    embeddings.weight.data *= 0.01
    projection = nn.Parameter(0.02 * torch.randn(inputs.shape[1], HIDDEN))
    output = nn.Linear(HIDDEN, len(tags))
    parameters = [projection, *embeddings.parameters(), *output.parameters()]
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
    steps = EPOCHS * -(-len(rows) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, steps, pct_start=0.1)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH_SIZE):
            hidden = nn.functional.dropout(inputs[batch], DROPOUT) @ projection
            # Often a phrase has no known word, so the vector must do alone.
            kept = torch.rand(words[batch].shape) > (WORD_DROPOUT if encoder else 0.1)
            hidden += embeddings(words[batch] * kept) * shares[batch]
            logits = output(nn.functional.dropout(hidden, DROPOUT))
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, targets[batch]).backward()
            optimizer.step()
            schedule.step()
    tensors = {
        "vector": projection,
        "words": embeddings.weight[1:] * (1 - WORD_DROPOUT if encoder else 0.9),
        "output": output.weight.T,
        "bias": output.bias,
    }
    arrays = {name: each.detach().half().contiguous().numpy() for name, each in tensors.items()}
    return {"tags": pack_lines(tags), "stems": pack_lines(roots), **arrays}


def fit_implied(catalog: Catalog, part: corpus.Part, encoder: Encoder | None) -> Arrays:
    """A need that such an app only may have counts as half right."""
    plain = dict(corpus.rows("filler"))["plain"]
    apps = [*corpus.apps(part), *((text, [], []) for text in corpus.items(plain))]
    rows, labels = [], []
    for kinds in (AppKinds(catalog, encoder), AppKinds(catalog, None)):
        for text, usual, possible in apps:
            needed = {kind for need in usual for kind in need.split("/")}
            for tag, row in kinds.features(text).items():
                rows.append(row)
                labels.append(1.0 if tag in needed else 0.5 * (tag in possible))
    inputs, targets = torch.tensor(np.array(rows)), torch.tensor(labels).double()
    weights = torch.zeros(inputs.shape[1], dtype=torch.double, requires_grad=True)
    loss = torch.nn.functional.binary_cross_entropy_with_logits
    minimize([weights], lambda: loss(inputs @ weights, targets) + 1e-4 * weights.square().sum())
    return {"weights": weights.detach().float().numpy()}


def minimize(parameters, objective, steps: int = 100) -> None:
    optimizer = torch.optim.LBFGS(
        parameters, max_iter=steps, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        loss = objective()
        loss.backward()
        return loss

    optimizer.step(closure)
