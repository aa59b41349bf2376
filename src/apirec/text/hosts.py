"""What a URL says about whose API it is."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from apirec.text.secrets import without_user

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_URL = re.compile(r"(?:[\w+.{}-]*:?//)?([\w.-]+)(?::[\w{}]+)?(/[^?#]*)?(?:[?#].*)?")
_GENERIC_LABEL = re.compile(r"www\d?|apis?(?:-?v?\d)?|app|docs?|apidocs|developers?|rest|v\d+")
_VERSION_IN_PATH = re.compile(r"/(?:v\d[\w.-]*|\d[\d.-]*)(?=/|$)")
_LOCAL = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0|host\.docker\.internal")
# On these, the first two parts of the path tell projects apart.
_SHARED_HOSTS = {"github.com", "gitlab.com", "bitbucket.org", "rapidapi.com", "swaggerhub.com"}


def host_and_path(url: str) -> tuple[str, str]:
    found = _URL.fullmatch(without_user(url.strip()))
    if not found or _LOCAL.fullmatch(host := found[1].lower().strip(".")):
        return "", ""
    return host, found[2] or ""


def site(url: str) -> str:
    """Equal for api.stripe.com and docs.stripe.com; empty where the URL names no one's host."""
    host, path = host_and_path(url)
    labels = host.split(".")
    while len(labels) > 2 and _GENERIC_LABEL.fullmatch(labels[0]):
        del labels[0]
    host = ".".join(labels)
    if host in _SHARED_HOSTS:
        return "/".join([host, *path.lower().split("/")[1:3]]).rstrip("/").removesuffix(".git")
    return host


def without_version(path: str) -> str:
    """`/orders` for `/v2/orders/`, so that the releases of an API have equal paths."""
    return _VERSION_IN_PATH.sub("", path.lower()).rstrip("/")


def sites(*urls: str) -> tuple[str, ...]:
    return tuple(sorted({site(url) for url in urls} - {""}))


@lru_cache(4096)
def domain(host: str) -> str:
    """The part of a host that someone registered: `bbc.co.uk` for `api.bbc.co.uk`."""
    host = host.partition("/")[0]
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> PublicSuffixList:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)
