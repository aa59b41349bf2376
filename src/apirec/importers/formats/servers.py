"""A spec's servers as the `hosts` by which a scan knows its API."""

import re
from collections.abc import Iterable

from apirec.catalog.integration import is_host
from apirec.text.hosts import domain, host_and_path
from apirec.text.secrets import REMOVED, scrub_url

_MAX_SERVERS = 5
_MAX_SECTIONS = 20
_GENERIC = r"(?:/(?:api|rest|v?\d[\w.]*)(?=/|$))"
_SECTION = re.compile(rf"{_GENERIC}*+/[A-Za-z][\w-]+", re.ASCII)


def host_patterns(urls: Iterable[str], routes: Iterable[str]) -> list[str]:
    """From the shortest form of each address to the longest.

    A scan ignores what several APIs claim, so the short forms count only where they are not shared.
    """
    paths = (route.partition(" ")[2] for route in routes)
    sections = sorted({found[0] for path in paths if (found := _SECTION.match(path))})
    patterns = []
    for url in list(urls)[:_MAX_SERVERS]:
        # A placeholder stands for any label of the host, and ends the path.
        host, path = host_and_path(scrub_url(re.sub(r"[\w-]*\{[^{}]*\}[\w-]*", "_", url)))
        host = re.sub(r"(?<![^.])_(?=\.)", "*", host)
        base, cut, _ = path.replace(REMOVED, "_").partition("/_")
        base = base.rstrip("/")
        if not host or host.endswith("_") or re.fullmatch(r"(?:www\.)?example\.\w+", host):
            continue
        stem = re.sub(rf"{_GENERIC}+$", "", base)
        short = ["/", stem] if stem else [""]
        if "." in host and host.removeprefix("www.") == domain(host):
            short = short[1:]  # also the address of a web site
        long = [] if cut or sections[_MAX_SECTIONS:] else [base + each for each in sections]
        patterns += [host + each for each in [*short, *[base] * bool(base), *long]]
    return [pattern for pattern in dict.fromkeys(patterns) if is_host(pattern)]
