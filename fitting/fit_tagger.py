"""Fitting the tagger for one encoder, and the cues that say when `recommend` needs it."""

import pickle
from collections import Counter

import corpus
import network
import numpy as np

from apirec import Catalog
from apirec.arrays import Arrays, pack_lines
from apirec.files import cache_folder
from apirec.reading.mentions import Names
from apirec.reading.sentences import Sentence
from apirec.reading.tagger import NEXT_NEED, ROLES, Words, prepare
from apirec.text.encoder import Encoder
from apirec.text.words import stem, words

COMPOSED = {"default": 7_000, "words": 9_000, "multilingual": 2_000}
NAMING = {"default": 2_500, "words": 6_000, "multilingual": 700}
VARIATIONS = {"default": 2, "words": 3, "multilingual": 0}
REPEATS = 4  # of each request that was written whole, which is worth more than a composed one
EPOCHS = 5
CUE_PRECISION = 0.45


def requests(catalog: Catalog, part: corpus.Part, variant: str) -> list[corpus.Request]:
    # The same composed requests serve both parts, so that they are encoded once.
    composer = corpus.Composer(catalog, "train", seed=0)
    found = [composer.request() for _ in range(COMPOSED[variant])]
    found += [composer.naming() for _ in range(NAMING[variant])]
    if part == "all":
        composer = corpus.Composer(catalog, "held-out", seed=1)
        found += [composer.request() for _ in range(COMPOSED[variant] // 4)]
    written = corpus.written(part, languages=variant == "multilingual")
    composer = corpus.Composer(catalog, "train", seed=0)
    for seed in range(VARIATIONS[variant]):
        found += [composer.varied(each, seed) for each in written if each.source != "languages"]
    return found + (written + [each for each in written if each.source == "languages"]) * REPEATS


def tags_of(sentence: Sentence, marks: list) -> list[int]:
    tags = []
    for word in sentence.words():
        start, _, mark = next((m for m in marks if m[0] <= word.start() < m[1]), (0, 0, None))
        first = mark and mark.role == "need" and word.start() <= max(start, 0)
        tags.append(NEXT_NEED if first else ROLES.index(mark.role if mark else "other"))
    return tags


def fit_tagger(
    catalog: Catalog, part: corpus.Part, variant: str, encoder: Encoder | None
) -> Arrays:
    names = Names(catalog)
    file = cache_folder() / f"token-states-{variant}.pickle"
    states = pickle.loads(file.read_bytes()) if file.exists() else {}
    known = len(states)

    def prepared(sentence: Sentence, alone: bool) -> Words:
        found = prepare(sentence, names.find(sentence.text), alone, None)
        if encoder and sentence.text not in states:
            states[sentence.text] = prepare(sentence, [], alone, encoder).states.astype(np.float16)
        return found._replace(states=states.get(sentence.text))

    examples = []
    for request in requests(catalog, part, variant):
        sentences = request.sentences()
        for sentence, marks in sentences:
            lead = prepared(Sentence(sentence.lead, "heading"), False) if sentence.lead else None
            own = prepared(sentence, len(sentences) == 1)
            if encoder and len(examples) % 2:
                # So that it learns from the vectors, which carry over to new words and languages.
                own = own._replace(features=[["", "", *word[2:]] for word in own.features])
            examples.append(network.Example(own, lead, tags_of(sentence, marks)))
    if len(states) > known:
        file.write_bytes(pickle.dumps(states))
    return network.fit(examples, EPOCHS)


def fit_cues(catalog: Catalog, part: corpus.Part) -> Arrays:
    """The stems that suggest a constraint, or a name in use or ruled out.

    Most count by themselves. The rest are too common for that, and count only beside a name.
    """
    names = Names(catalog)
    total, inside, naming = Counter(), Counter(), []
    for request in requests(catalog, part, "default"):
        total.update(set(stem(words(request.text))))
        cues = set()
        for mark in request.marks:
            if mark.role in corpus.ROLES.values():
                named = " ".join(name.text for name in names.find(mark.text))
                own = set(stem(words(mark.text))) - set(stem(words(named)))
                cues |= own
                if own and mark.role in ("out", "swap") and request.source == "composed":
                    naming.append(own)
        inside.update(cues)
    alone = {s for s, n in inside.items() if n >= 3 and n >= CUE_PRECISION * total[s]}
    beside = {
        max(sorted(own), key=lambda s: inside[s] / (total[s] + 1))
        for own in naming
        if not own & alone
    }
    return {"alone": pack_lines(sorted(alone)), "beside": pack_lines(sorted(beside))}
