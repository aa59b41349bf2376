"""Which API an address in a file belongs to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice

from apirec.catalog.integration import Integration

_REST = re.compile(r"(?![\w-]|\.\w)(?::\d+|:\$?\{\w+\})?(/[^\s\"'`?#<>)\\]{0,300})?")
_SEGMENT_END = re.compile(r"(?![\w-])")
_DOCUMENTATION = re.compile(r"/(?:docs?|documentation|reference|help|swagger[\w-]*|redoc)(?:/|$)")
_LINK = re.compile(r"<(?:a|Link)\s[^<>]*$|\]\([^)]*$")
_GENERIC_PATH = re.compile(r"(?:/(?:api|rest|v?\d[\w.]*))*/?")
_LOOK_BACK = 200
_MAX_PATHS = 2000
_MAX_BASES = 20  # in one file, since each is a search of the whole text

type Paths = dict[str, list[tuple[int, str]]]
"""For each path on one host, the APIs that claim it, each with its pattern."""


class HostIndex:
    """The longest path decides among the APIs on a host. What several claim is evidence of none."""

    def __init__(self, apis: Iterable[Integration]) -> None:
        self._hosts: dict[str, dict[str, Paths]] = defaultdict(dict)
        for api, facts in enumerate(apis):
            for pattern in dict.fromkeys(facts.hosts):
                host, slash, path = pattern.lower().removeprefix("www.").partition("/")
                ending = host.rpartition("*")[2] if "." in host else f"//{host}"
                paths = self._hosts[ending].setdefault(host, {})
                paths.setdefault(slash + path.rstrip("/"), []).append((api, pattern))

    @property
    def needles(self) -> Iterable[str]:
        """One of these is in any text that holds an API's address."""
        return self._hosts.keys()

    def within(self, text: str) -> Callable[[str, int], Iterator[tuple[int, str, int]]]:
        """Gives each API, its pattern and its place, for a needle and where it ends in the text."""
        return partial(self._at, text, set())

    def _at(
        self, text: str, joined: set[str], needle: str, end: int
    ) -> Iterator[tuple[int, str, int]]:
        if not (rest := _REST.match(text, end)):
            return
        path = (rest[1] or "").lower()
        before = text[max(end - _LOOK_BACK, 0) : end].rpartition("\n")[2]
        if _DOCUMENTATION.match(path):
            return
        for host, paths in self._hosts[needle].items():
            if not (start := _host_pattern(host).search(before)):
                continue
            # With no scheme and no path, "example.com" is more often a name than an address.
            if not (start["scheme"] or path or host.count(".") > 1):
                continue
            cuts = [path[: cut.start()] for cut in _SEGMENT_END.finditer(path)]
            known = [cut for cut in [*cuts, "/" * (len(path) < 2)] if cut in paths]
            known = [cut for cut in known if cut != "/" or len(path) < 2]
            claims = paths[max(known, key=len)] if known else []
            if _LINK.search(before) and "auth" not in path:
                continue
            if len(claims) == 1:
                yield *claims[0], end
            elif _GENERIC_PATH.fullmatch(path) and host + path not in joined:
                joined.add(host + path)
                if len(joined) <= _MAX_BASES:
                    yield from _joined_later(text, path.rstrip("/"), paths)


def _joined_later(text: str, base: str, paths: Paths) -> Iterator[tuple[int, str, int]]:
    """A gateway's address is often a constant, to which the same file adds each API's path."""
    for place, tail in _path_strings(text).items():
        path = base + tail
        cuts = (path[: cut.start()] for cut in _SEGMENT_END.finditer(path))
        known = max((cut for cut in cuts if cut in paths), key=len, default="")
        if not _GENERIC_PATH.fullmatch(known) and len(paths[known]) == 1:
            yield *paths[known][0], place


def _path_strings(text: str) -> dict[int, str]:
    joined = re.finditer(r"""(?:[}"'`]|%[sv])(/[\w./-]{1,300})""", text)
    return {each.start(1): each[1].lower() for each in islice(joined, _MAX_PATHS)}


@cache
def _host_pattern(host: str) -> re.Pattern[str]:
    """Matches at the end of a text. A label `*` may also be a placeholder, such as `${region}`."""
    labels = r"\.".join(
        r"""[^\s/"'`]{0,80}?""" if label == "*" else re.escape(label) for label in host.split(".")
    )
    return re.compile(rf"(?:(?P<scheme>//(?:[^\s/@]*@)?)|(?<![\w.@/-]))(?:www\.)?{labels}$")
