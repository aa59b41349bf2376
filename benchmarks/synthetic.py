"""Generate a benchmark folder of any size from the starter catalog's vocabulary.

Each API takes a topic from the starter, an invented name and a few words of its own. Texts are
spliced from the topic's clauses, with some words swapped for others, invented jargon among them.
Usage follows Zipf's law, and each API has partners in the topics that the starter's apps combine.
It is for measuring time and memory: accuracy on it says nothing about real data.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from apirec import Api, App, Catalog

T = TypeVar("T")

SHORTEST, LONGEST = 20, 45  # words in a description
JARGON = 100_000  # invented words, of which a larger catalog reaches more
SWAPPED = 0.3  # the share of a clause's long words that are replaced
WITH_OPERATIONS = 0.15
NAMED = 0.3  # how often an app's description names an API that it uses
FROM_PARTNERS = 0.7
APP_SIZES = {1: 35, 2: 28, 3: 17, 4: 10, 5: 6, 8: 3, 12: 1}  # APIs drawn: percent of apps


class Zipf[T]:
    """Draws the item at rank r with a weight of 1 / (r + 2)."""

    def __init__(self, items: Sequence[T], chance: random.Random) -> None:
        self.items, self.chance = items, chance
        self.totals = list(accumulate(1 / (rank + 2) for rank in range(len(items))))

    def draw(self) -> T:
        return self.chance.choices(self.items, cum_weights=self.totals)[0]


@dataclass(eq=False)
class Topic:
    """What the starter says about the APIs that share a first tag."""

    apis: list[Api] = field(default_factory=list)
    offers: list[list[str]] = field(default_factory=list)
    needs: list[list[str]] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    companions: list[Topic] = field(default_factory=list)


@dataclass(eq=False)
class Product:
    name: str
    topic: Topic
    keywords: list[str]
    partners: list[Product] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.name.lower()


def clauses(*texts: str) -> list[list[str]]:
    parts = (part.split() for text in texts for part in re.split(r"[,.;:](?: |$)", text))
    return [[words[0].lower(), *words[1:]] for words in parts if len(words) > 1]


def starter_topics() -> list[Topic]:
    """Each starter API's topic, so that a topic appears as often as it has APIs."""
    starter = Catalog.load("starter")
    by_tag = defaultdict(Topic)
    topics = {api.id: by_tag[api.tags[0]] for api in starter.apis}
    for api in starter.apis:
        topic = topics[api.id]
        topic.apis.append(api)
        topic.offers += clauses(api.description, *api.operations)
        topic.needs += clauses(*api.operations)
        topic.words += re.findall(r"\b[a-z]{5,}\b", " ".join([api.description, *api.operations]))
    for app in starter.apps:
        for api in app.apis:
            topics[api].needs += clauses(app.description)
            topics[api].companions += [topics[other] for other in app.apis if other != api]
    return list(topics.values())


class Generator:
    def __init__(self, api_count: int, seed: int) -> None:
        self.chance = chance = random.Random(seed)
        topics = starter_topics()
        counts = Counter(word for topic in dict.fromkeys(topics) for word in topic.words)
        self.words = [word for word, _ in counts.most_common()]
        self.taken = set(self.words)
        self.jargon = Zipf([self.invent_word() for _ in range(JARGON)], chance)

        self.products = []  # most used first
        members = defaultdict(list)
        for topic in chance.choices(topics, k=api_count):
            keywords = [chance.choice(topic.words), chance.choice(self.words), self.jargon.draw()]
            self.products.append(Product(self.invent_word().title(), topic, keywords))
            members[topic].append(self.products[-1])
        self.popular = Zipf(self.products, chance)
        leaders = {topic: Zipf(products, chance) for topic, products in members.items()}
        for product in self.products:
            wanted = chance.choices(product.topic.companions or topics, k=4)
            product.partners = [leaders.get(topic, self.popular).draw() for topic in wanted]

    def invent_word(self) -> str:
        """The start of one real word and the end of another, never the same twice."""
        while True:
            first, second = self.chance.choices(self.words, k=2)
            word = first[: self.chance.randint(3, 5)] + second[-self.chance.randint(3, 5) :]
            if word not in self.taken:
                self.taken.add(word)
                return word

    def vary(self, clause: list[str], product: Product) -> list[str]:
        chance, words = self.chance, clause.copy()
        for place, word in enumerate(clause):
            if len(word) > 4 and chance.random() < SWAPPED:
                if (kind := chance.random()) < 0.2:
                    words[place] = self.jargon.draw()
                else:
                    pool = product.keywords if kind < 0.6 else product.topic.words
                    words[place] = chance.choice(pool)
        return words

    def describe(self, parts: list[tuple[Product, list[list[str]], bool]]) -> str:
        """Clauses about each product in turn, from its pool, naming it once if asked to."""
        chance = self.chance
        while True:
            length, words, turn = chance.randint(SHORTEST, LONGEST), [], 0
            while len(words) < length:
                product, pool, named = parts[turn % len(parts)]
                words += self.vary(chance.choice(pool), product)
                if named and turn < len(parts):
                    words += [chance.choice(("with", "through", "using")), product.name]
                words[-1] += ","
                turn += 1
            text = " ".join(words[:length]).rstrip(",") + "."
            if text not in self.taken:
                self.taken.add(text)
                return text[0].upper() + text[1:]

    def api(self, product: Product) -> Api:
        chance, topic = self.chance, product.topic
        like = chance.choice(topic.apis)
        count = chance.randint(2, 6) if chance.random() < WITH_OPERATIONS else 0
        operations = (self.vary(offer, product) for offer in chance.choices(topic.offers, k=count))
        return Api(
            id=product.id,
            name=product.name,
            description=self.describe([(product, topic.offers, False)]),
            tags=tuple(dict.fromkeys([*like.tags, product.keywords[0]])),
            operations=tuple(dict.fromkeys(map(" ".join, operations))),
            url=f"https://{product.id}.example",
            attributes=like.attributes,
        )

    def app(self, number: int) -> App:
        chance, used = self.chance, [self.popular.draw()]
        for _ in range(chance.choices(list(APP_SIZES), APP_SIZES.values())[0] - 1):
            partner = chance.choice(chance.choice(used).partners)
            used.append(partner if chance.random() < FROM_PARTNERS else self.popular.draw())
        used = list(dict.fromkeys(used))
        return App(
            id=f"app-{number}",
            name=f"{self.jargon.draw().title()} {chance.choice(used[0].topic.words)}",
            description=self.describe([(p, p.topic.needs, chance.random() < NAMED) for p in used]),
            tags=tuple(dict.fromkeys(product.topic.apis[0].tags[0] for product in used[:3])),
            apis=[product.id for product in used],
        )


def generate(folder: Path, apis: int, apps: int, queries: int, seed: int) -> None:
    """Write `catalog/`, and `text.jsonl` and `uses.jsonl` from apps that are not in it."""
    generator = Generator(apis, seed)
    products = generator.chance.sample(generator.products, apis)  # no order by popularity
    folder.mkdir(parents=True, exist_ok=True)
    Catalog(map(generator.api, products), map(generator.app, range(apps))).save(folder / "catalog")

    held_out = [generator.app(apps + number) for number in range(3 * queries)]
    several = [generator.chance.sample(a.apis, len(a.apis)) for a in held_out if len(a.apis) > 1]
    for name, lines in (
        ("text", [{"text": app.description, "expect": app.apis} for app in held_out]),
        ("uses", [{"uses": used[1:], "expect": used[:1]} for used in several]),
    ):
        content = "".join(f"{json.dumps(line)}\n" for line in lines[:queries])
        (folder / f"{name}.jsonl").write_text(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the benchmark folder to write")
    parser.add_argument("--apis", type=int, default=10_000)
    parser.add_argument("--apps", type=int, default=20_000)
    parser.add_argument("--queries", type=int, default=500, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.apis < 1:
        parser.error("--apis must be 1 or more")
    generate(**vars(arguments))


if __name__ == "__main__":
    main()
