"""The words of operations and tasks: their terms, and what their verbs do."""

import re
from collections.abc import Container
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from apirec.catalog.operations import Operation
from apirec.text.words import STOP_WORDS, stem, words


class Action(IntEnum):
    OTHER = 0
    READ = 1
    CREATE = 2
    UPDATE = 3
    DELETE = 4


_VERBS = {
    Action.READ: """get list show find search fetch retrieve read view see look lookup query check
        describe return display browse access obtain download inspect count monitor review
        identify locate gather collect explore compare track what which who whom whose when where
        why how is are was were did does has any""",
    Action.CREATE: """create add make new post send submit upload insert register start open book
        schedule generate produce prepare write publish invite launch provision issue place record
        log save import reserve order buy purchase initiate establish build compose draft attach""",
    Action.UPDATE: """update change edit modify set rename replace patch move adjust configure
        mark correct fix reschedule reassign assign switch upgrade resize enable toggle put""",
    Action.DELETE: """delete remove cancel erase destroy drop discard purge revoke clear wipe trash
        unsubscribe unfollow uninstall unassign detach withdraw kick terminate rid prune""",
    Action.OTHER: """analyze analyse calculate compute convert translate summarize summarise run
        execute apply verify validate provide give play pause resume stop close merge copy share
        export extract load connect install restart archive approve reject accept notify turn use
        tell pay refund charge transfer follow subscribe rate reply forward sync scan plot draw take
        evaluate assess predict forecast estimate optimize recommend suggest process manage deploy
        disable activate deactivate restore reset push pull visualize detect determine""",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_THIRD_PERSON = {
    verb + ending: verb for verb in _ACTIONS if verb != "new" for ending in ("s", "es")
}
_METHODS = {"POST": Action.CREATE, "PUT": Action.UPDATE, "PATCH": Action.UPDATE}
_METHODS |= {"GET": Action.READ, "HEAD": Action.READ, "QUERY": Action.READ, "query": Action.READ}
_METHODS |= {"DELETE": Action.DELETE}
_ROUTE = re.compile(r"(\w+) (/.*)")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
PATH_PARAMETER = re.compile(r"\{+[^{}]*\}+|(?<=/):\w+")
_NOT_A_RESOURCE = re.compile(r"v?\d\w*|api|rest|json|xml")


def split(text: str) -> list[str]:
    """The words of prose or of an identifier, in lower case."""
    return list(_split(text))


def terms(text: str) -> list[str]:
    return stem([word for word in _split(text) if word not in STOP_WORDS])


@lru_cache(256)  # a task's spans and an operation's names are each read several times
def _split(text: str) -> tuple[str, ...]:
    return tuple(words(_HUMP.sub(" ", text)))


@lru_cache(2**16)
def name_terms(name: str) -> tuple[str, ...]:
    """`terms` of a short text that recurs, such as a field's name."""
    return tuple(terms(name))


_SHORT = terms("app repo org config doc msg env db people")
_FULL = terms(
    "application repository organization configuration document message environment database person"
)
_ABBREVIATIONS = dict(zip(_SHORT, _FULL, strict=True))


def full_noun(term: str) -> str:
    """One term for `repo` and `repository`."""
    return _ABBREVIATIONS.get(term, term)


def synonyms(text: str) -> set[str]:
    """The terms that an API may have in place of the text's own."""
    said, table = stem(split(text)), _synonym_table()
    found = (table.get(phrase, ()) for phrase in (*zip(said), *pairwise(said)))
    return set().union(*found).difference(said)


@cache
def _synonym_table() -> dict[tuple[str, ...], set[str]]:
    table: dict[tuple[str, ...], set[str]] = {}
    for line in Path(__file__).with_name("synonyms.txt").read_text("utf-8").splitlines()[1:]:
        phrases = [tuple(stem(split(phrase))) for phrase in line.split(",")]
        # A phrase stands for its words only where the line starts with it, as "pull request" does.
        own = {*phrases[0], *(each[0] for each in phrases if not each[1:])} - STOP_WORDS
        for phrase in phrases:
            table.setdefault(phrase, set()).update(own)
    return table


def is_object_word(word: str, verbs: Container[str]) -> bool:
    """Whether a word of a task says what it is about, rather than what to do."""
    return word.isalpha() and word not in STOP_WORDS and word not in verbs


def is_question(verb: str) -> bool:
    return verb in STOP_WORDS or verb in ("show", "list", "whose")


def is_verb(word: str) -> bool:
    return word in _ACTIONS


def first_verb(text: str) -> str:
    """The first word that says what to do, if one of the first few does."""
    found = split(text[:120])[:8]
    if found and found[0] in _THIRD_PERSON and found[0] not in _ACTIONS:
        return _THIRD_PERSON[found[0]]
    if "rid" in found:  # get rid of
        return "rid"
    if found[1:2] in (["me"], ["us"]) and found[0] in ("give", "tell", "send", "bring"):
        return "show"
    # "Is" and "any" ask only at the start.
    verbs = (w for at, w in enumerate(found) if w in _ACTIONS and not (at and w in STOP_WORDS))
    return next(verbs, "")


def action_of_verb(verb: str) -> Action:
    return _ACTIONS.get(verb, Action.OTHER)


def route(operation: Operation) -> tuple[str, str]:
    """The HTTP method and the path, or two empty strings."""
    found = _ROUTE.fullmatch(operation.id)
    return (found[1], found[2]) if found else ("", "")


def verb(operation: Operation) -> str:
    """The verb of a tool's name, or else of the summary."""
    named = "" if route(operation)[0] else first_verb(operation.name or operation.id)
    return named or first_verb(" ".join(operation.summary.split()[:3]))


def action(operation: Operation) -> Action:
    """What it does to its resource. Many APIs POST everything, so there its own verb decides."""
    by_method = _METHODS.get(operation.id.partition(" ")[0], Action.OTHER)
    if by_method in (Action.READ, Action.DELETE):
        return by_method
    own = verb(operation)
    return action_of_verb(own) if own or by_method == Action.CREATE else by_method


def resource_words(path: str) -> list[str]:
    """The words of a path, less its parameters and version."""
    found = split(PATH_PARAMETER.sub(" ", path))
    return [word for word in found if not _NOT_A_RESOURCE.fullmatch(word)]


def title(operation: Operation) -> str:
    """The summary, after what the id adds to it."""
    path = route(operation)[1]
    summary = " ".join(operation.summary.split()[:24])
    named = resource_words(path)[-4:] if path else split(operation.name or operation.id)
    if set(terms(" ".join(named))) <= set(terms(summary)):
        return summary
    return f"{' '.join(named)}: {summary}"
