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
CUE_PRECISION = 0.8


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
    """The stems that suggest a constraint or something unwanted; and those that do beside a name.

    They are the stems that mostly lie in such marks, and the best of each mark that has none.
    """
    names = Names(catalog)
    total, inside = Counter(), Counter()
    marks: dict[str, list[tuple[set[str], bool]]] = {"alone": [], "beside": []}
    for request in requests(catalog, part, "default"):
        total.update(set(stem(words(request.text))))
        cues = set()
        for mark in request.marks:
            if mark.role in corpus.ROLES.values():
                named = " ".join(name.text for name in names.find(mark.text))
                cues |= (own := set(stem(words(mark.text))) - set(stem(words(named))))
                needed = request.source == "composed" and mark.role != "use"
                marks["beside" if named else "alone"].append((own, needed))
        inside.update(cues)
    precision = {root: count / (total[root] + 1) for root, count in inside.items()}
    found: dict[str, set[str]] = {}
    for name, group in marks.items():
        counts = Counter(root for own, _ in group for root in own)
        sure = {r for r, n in counts.items() if n >= 3 and precision[r] >= CUE_PRECISION}
        # Beside a name, a weaker cue will do: texts with names are fewer.
        least = CUE_PRECISION / 2 * (name == "alone")
        best = (
            max(sorted(own), key=precision.get)
            for own, needed in group
            if needed and own and not own & sure
        )
        found[name] = sure | {root for root in best if precision[root] >= least}
    return {name: pack_lines(sorted(roots)) for name, roots in found.items()}
