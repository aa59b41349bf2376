"""The labelled requests that the reader is fitted on: written whole, or composed from parts.

README.md describes the files in text/. A quarter of the requests and of each list of phrases can
be held out, to fit the scorer on and to measure with.
"""

import random
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from apirec import Catalog
from apirec.reading.sentences import Sentence, split_sentences

TEXT = Path(__file__).parent / "text"
MARK = re.compile(r"\[([^\[\]|]+)\|([\w/?:+@-]+)\]")
ROLES = {"con": "constraint", "not": "unwanted", "use": "use", "out": "out", "swap": "swap"}
SECTIONS = {"needs": 10, "unwanted": 3, "in-use": 3, "ruled-out": 1, "constraints": 2}
SECTIONS |= {"credits": 3, "other": 3}
FRAMES = {"needs": 38, "constrained": 12, "in-use": 7, "named": 8, "ruled-out": 10}
FRAMES |= {"unwanted": 5, "kind": 7, "nothing": 17}
NAMING = {"ruled-out": 9, "look-alike": 5, "named": 4, "in-use": 2, "constrained": 2}

type Part = Literal["train", "held-out", "all"]


@dataclass(frozen=True)
class Mark:
    text: str
    label: str

    @property
    def role(self) -> str:
        return "app" if self.label.partition(":")[0] == "app" else ROLES.get(self.label, "need")

    @property
    def kinds(self) -> list[str]:
        """The first tags that meet a need, the likeliest first."""
        return self.label.split("/") if self.role == "need" and self.label[0] not in "?@" else []

    @property
    def tags(self) -> set[str]:
        """Those, with a compound such as "llm+vector-database" as its parts."""
        return {tag for kind in self.kinds for tag in kind.split("+")}


@dataclass(frozen=True)
class Request:
    marked: str
    source: str = "composed"

    @property
    def text(self) -> str:
        return MARK.sub(r"\1", self.marked)

    @property
    def marks(self) -> list[Mark]:
        return [Mark(*found) for found in MARK.findall(self.marked)]

    def sentences(self) -> list[tuple[Sentence, list[tuple[int, int, Mark]]]]:
        """Each sentence as the reader splits it, with the marks that lie in it."""
        sentences = split_sentences(self.text)
        joined = " ".join(each.text for each in sentences)
        # Marks are found again by the text before them, since splitting drops markup.
        places, cursor, last = [], 0, 0
        for found in MARK.finditer(self.marked):
            before = re.findall(r"\w+", self.marked[last : found.start()])[-1:]
            wanted = r"\s*".join(map(re.escape, found[1].split()))
            for pattern in (rf"{before[0]}\W*?({wanted})" if before else None, f"({wanted})"):
                if pattern and (place := re.compile(pattern).search(joined, cursor)):
                    places.append((*place.span(1), Mark(found[1], found[2])))
                    cursor = place.end()
                    break
            last = found.end()
        result, offset = [], 0
        for each in sentences:
            end = offset + len(each.text)
            inside = [(a - offset, b - offset, m) for a, b, m in places if a < end and b > offset]
            result.append((each, inside))
            offset = end + 1
        return result


def in_part(text: str, part: Part) -> bool:
    return part == "all" or (zlib.crc32(text.encode()) % 4 == 0) == (part == "held-out")


def rows(name: str) -> Iterator[list[str]]:
    for line in (TEXT / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        yield [cell.strip() for cell in re.split(r" \|(?: |$)", line)]


def items(cell: str) -> list[str]:
    return [item for item in cell.split("; ") if item]


def written(part: Part, languages: bool = False) -> list[Request]:
    """The requests that were written whole. Those in other languages come only on request."""
    return [
        Request(line.replace("\\n", "\n"), file.stem.removeprefix("requests-"))
        for file in sorted(TEXT.glob("requests-*.txt"))
        if languages or "languages" not in file.name
        for line in file.read_text(encoding="utf-8").splitlines()
        if in_part(line, part)
    ]


def needs(part: Part) -> dict[str, list[Mark]]:
    """The phrases for needs by their form: nouns, verbs and whole clauses."""
    found: dict[str, list[Mark]] = {"n": [], "v": [], "s": []}
    for name in ("needs-common", "needs-rare"):
        for label, *cells in rows(name):
            for form, cell in zip(found, cells, strict=False):
                found[form] += [Mark(item, label) for item in items(cell) if in_part(item, part)]
    return found


def apps(part: Part) -> list[tuple[str, list[str], list[str]]]:
    """Each kind of app, with the needs that it has and those that it may have."""
    return [
        (item, usual.split(), possible.split())
        for cell, usual, possible in rows("apps")
        for item in items(cell)
        if in_part(item, part)
    ]


class Composer:
    """Fills the frames' slots with phrases and with the catalog's names."""

    def __init__(self, catalog: Catalog, part: Part, seed: int) -> None:
        self.random = random.Random(seed)
        self.frames = {name: items(cell) for name, cell in rows("frames")}
        self.needs = needs(part)
        self.apps = [(text, "+".join(usual)) for text, usual, _ in apps(part)]
        self.lists = {
            name: [item for item in items(cell) if in_part(item, part)]
            for file in ("filler", "constraints")
            for name, cell in rows(file)
        }
        self.nouns: dict[str, list[str]] = {}
        for mark in needs("train" if part == "held-out" else part)["n"]:
            self.nouns.setdefault(mark.label.split("/")[0], []).append(mark.text)
        self.apis = [api for api in catalog.apis if api.tags[0] in self.nouns]
        self.operations = [
            Mark(text, api.tags[0])
            for api in catalog.apis
            for text in api.operations
            if in_part(text, part) and not re.search(r",| and | or | [A-Z][a-z]", text)
        ]
        self.verbs = {mark.text.split()[0] for mark in needs("all")["v"]}
        self.usage = [1 + catalog.usage[catalog.api_index[api.id]] for api in self.apis]

    def request(self) -> Request:
        """One sentence, a few, or a section of a document."""
        chance = self.random.random()
        if chance < 0.5:
            return Request(self._sentence(closed=self.random.random() < 0.35))
        if chance < 0.86:
            title = f"# {self._slot('title')}\n\n" * (chance > 0.8)
            return Request(title + " ".join(self._sentence(closed=True) for _ in range(2)))
        return Request(self._section())

    def naming(self) -> Request:
        """A sentence that turns on a few small words, which take more examples to learn."""
        return Request(self._sentence(self.random.random() < 0.2, NAMING))

    def varied(self, request: Request, seed: int) -> Request:
        """A written request with other needs in place of its own, each of the same form."""
        self.random.seed(f"{request.marked}{seed}")

        def other(found: re.Match[str]) -> str:
            mark = Mark(*found.groups())
            first, *rest = mark.text.lower().split()
            if not mark.kinds or self.random.random() < 0.2:
                return found[0]
            if rest and first in self.verbs:
                return self._slot(self.random.choice(["v", "v", "op"]))
            if rest and first[:-1] in self.verbs:
                return self._slot("vs")
            return self._slot("n") if len(rest) < 4 else found[0]

        return Request(MARK.sub(other, request.marked))

    def _choose(self, weights: dict[str, int]) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _sentence(self, closed: bool, shares: dict[str, int] = FRAMES) -> str:
        text = self._styled(self._fill(self.random.choice(self.frames[self._choose(shares)])))
        return f"{text}." if closed and text[-1] not in "?!" else text

    def _section(self) -> str:
        kind, pick = self._choose(SECTIONS), self.random.choice
        lead = pick(["## {}\n", "## {}\n", "{}:", "**{}**\n"]).format(
            pick(self.frames[f"lead:{kind}"] + self.frames["title"] * (kind == "needs"))
        )
        bullet, end = pick(["- ", "- ", "- ", "1. ", ""]), pick(["", "", "."])
        lines = [
            bullet + self._styled(self._fill(pick(self.frames[f"item:{kind}"]))) + end
            for _ in range(self.random.randint(2, 4))
        ]
        if self.random.random() < 0.25:
            title = pick(["{subject}", "{n}", "{v}", "{plain}", "{boilerplate}", "{feature}"])
            lead = f"# {self._styled(self._fill(title))}\n\n{lead}"
        return "\n".join([lead, *lines])

    def _styled(self, text: str) -> str:
        chance = self.random.random()
        if chance < 0.12:
            return text.lower()
        if chance < 0.15:
            return re.sub(r"(?<![^ \[])[a-z]", lambda letter: letter[0].upper(), text)
        if chance < 0.8:
            return re.sub(r"^\[?[a-z]", lambda start: start[0].upper(), text)
        return text

    def _fill(self, frame: str) -> str:
        def named(found: re.Match[str]) -> str:
            api = self.random.choices(self.apis, self.usage)[0]
            job = _bare(self.random.choice(self.nouns[api.tags[0]][:5]))
            name = api.title
            if self.random.random() < 0.1 and api.title.split()[0] in ("Google", "Amazon"):
                name = api.title.split()[0]
            text = found[1].replace("{api}", name, 1).replace("{job}", job)
            return f"[{text}|@{api.id}]" if found[2] == "@" else f"[{text}|{found[2]}]"

        frame = MARK.sub(named, frame)
        return re.sub(r"\{([\w-]+)\}", lambda slot: self._slot(slot[1]), frame)

    def _slot(self, slot: str) -> str:
        pick = self.random.choice
        match slot:
            case "n" | "v" | "s" | "bare" | "vs" | "ving":
                mark = pick(self.needs["n" if slot == "bare" else slot[0]])
                change = {"bare": _bare, "vs": _third_person, "ving": _gerund}.get(slot, str)
                return f"[{change(mark.text)}|{mark.label}]"
            case "op":
                mark = pick(self.operations)
                return f"[{mark.text}|{mark.label}]"
            case "thing":
                mark = pick(self.needs["n"])
                noun = pick(
                    ["app", "app", "dashboard", "tool", "bot", "site", "widget", "platform"]
                )
                return f"{pick(['', 'a '])}[{_bare(mark.text)} {noun}|{mark.label}]"
            case "N":
                return self._list(["n"] * 6 + ["feature"])
            case "V":
                return self._list(["v"] * 5 + ["op", "action"])
            case "VS":
                return self._list(["vs"] * 7 + ["actions"])
            case "F" | "X" | "apis":
                return self._list([{"F": "feature", "X": "x", "apis": "api"}[slot]])
            case "apis_or":
                return " or ".join(self._slot("api") for _ in range(pick([1, 1, 2])))
            case "actions":
                return _third_person(pick(self.lists["action"]))
            case "x" | "xv":
                return _bare(pick(self.needs["n" if slot == "x" else "v"]).text)
            case "api":
                return self.random.choices(self.apis, self.usage)[0].title
            case "app" if self.random.random() < 0.5:
                return f"[{self._fill(pick(self.frames['like']))}|app:?]"
            case "app":
                return "[{}|app:{}]".format(*pick(self.apps))
            case "subject":
                return f"[{pick([_bare, str])(pick(self.lists[slot]))}|app]"
            case "adj" | "tail" | "rule":
                name = {"adj": "adjective", "rule": "sentence"}.get(slot, slot)
                return f"[{_in_sentence(pick(self.lists[name]))}|con]"
        return _in_sentence(pick(self.lists.get(slot) or self.frames[slot]))

    def _list(self, slots: list[str]) -> str:
        count = self.random.choice([1, 1, 2, 2, 2, 3, 3, 4])
        *first, last = (self._slot(self.random.choice(slots)) for _ in range(count))
        joint = self.random.choice(
            [" and "] * 6 + [", and ", ", and ", ", ", ", ", " & ", ", plus "]
        )
        return ", ".join(first) + joint + last if first else last


def _bare(noun: str) -> str:
    return re.sub(r"^(?:an?|the) ", "", noun)


def _in_sentence(text: str) -> str:
    keep = re.match(r"I\b|.[A-Z]", text) or " " not in text
    return text if keep else text[0].lower() + text[1:]


def _third_person(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    if verb in ("be", "have"):
        return {"be": "is", "have": "has"}[verb] + space + rest
    verb = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s") + space + rest


def _gerund(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    verb = re.sub(r"^([^aeiou]+[aeiou])([gmnpt])$", r"\1\2\2", verb)
    return re.sub(r"(?<=\w[^e])e$", "", verb) + "ing" + space + rest
