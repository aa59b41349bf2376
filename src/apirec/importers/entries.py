"""What a reader yields: one file's claims about an API or an app, before any merging."""

import json
import re
from typing import Any, Literal, NamedTuple, Self

import xxhash
from pydantic import BaseModel, Field

from apirec.text.names import name_key
from apirec.text.words import WORD, fold

type Kind = Literal["api", "app"]
type Fields = dict[str, Any]

PLACEHOLDER = {"placeholder": "true"}
RETIRED = "deprecated|retired|decommissioned|discontinued|archived|obsolete|sunset(?:ted)?|eol"
SPEC_SUFFIXES = (".json", ".yaml", ".yml")
SCHEMA_FORMATS = dict.fromkeys((".graphql", ".graphqls", ".gql"), "GraphQL") | {".proto": "proto"}
_RETIRED_MARK = re.compile(
    rf"(?:^|[(\[]|\s[-\u2013\u2014]\s)(?i:{RETIRED})(?:$|[)\]:.,;!]|\s[-\u2013\u2014(])"
    r"|\bDEPRECATED\b|[(\[](?i:deprecated)\b"
)


class Link(BaseModel, frozen=True):
    """How an app refers to an API."""

    name: str
    aliases: tuple[str, ...] = ()
    refs: tuple[str, ...] = ()
    """The entries that it may mean, likeliest first."""
    resource: bool = False
    service: bool = False
    """A public service, which needs no other source to describe it."""
    host: str = ""


class Release(NamedTuple):
    """A version. The greatest is the latest release, whatever pre-releases follow it."""

    live: bool
    stable: bool
    listed_as_latest: bool
    numbers: tuple[int, ...]

    @classmethod
    def of(cls, version: str, live: bool = True, latest: bool = True) -> Self:
        version = version[:100].partition("+")[0]
        early = re.search(r"(?i)alpha|beta|pre|snapshot|canary|(?<![a-z])(rc|dev)", version)
        stable = not early and not re.match(r"\d+\.\d+\.\d+-", version)
        return cls(live, stable, latest, tuple(map(int, re.findall(r"\d{1,9}", version))))


class Entry(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    kind: Kind
    format: str = ""
    fields: Fields = Field(default_factory=dict)
    """Fields of the record, less its id and links."""
    id: str = ""
    """An id that the source gives. Entries that share one are the same thing."""
    ref: str = ""
    """Its name within the format, such as `component:default/web`. Equal refs merge too."""
    key: str = ""
    """What its format knows it by through a renaming. Not unique across sources."""
    stem: str = ""
    """The id that it would like, where that is not its name in lower case."""
    sheet: str = ""
    hosts: tuple[str, ...] = ()
    spec_file: str = ""
    """The file that defines it: its path as read, and its label from then on."""
    defined_as: str = ""
    """The fingerprint of a spec that it holds inline."""
    routes: tuple[str, ...] = ()
    """A digest of each operation's address, which tells a spec's releases from its namesakes."""
    release: Release | None = None
    withdrawn: bool = False
    """Archived or deleted: it makes no record, and outdates its earlier releases."""
    mention: bool = False
    """Only names something, as a row of app-API pairs does."""
    uses: tuple[Link, ...] = ()
    provides: tuple[Link, ...] = ()
    operations: bytes = b""
    """An API's operation records, as `Operations.data`."""
    calls: tuple[str, ...] = ()
    """The tools that an app called, by their names in its log."""
    record: str = ""
    """The id of the record that it went into at the last import."""
    row: str = Field(default="", exclude=True)
    """Where in a table it stands, for the report."""

    @property
    def own_id(self) -> str:
        """Its id, unless that is a plain number, which may be no more than its row's."""
        return "" if self.id.isdigit() else self.id

    @property
    def name(self) -> str:
        return str(self.fields.get("name", ""))

    @property
    def names(self) -> list[str]:
        return [name for name in (self.name, *self.fields.get("aliases", ())) if name]

    def fingerprint(self) -> str:
        said = [self.fields.get(key) for key in ("description", "operations")]
        content = json.dumps([name_key(self.name), *said, self.hosts])
        return xxhash.xxh3_64_hexdigest(content.encode())


def slug(name: str) -> str:
    spelt = re.sub(r"(?<=\w)#", " sharp ", name.replace("++", " plus plus "))
    whole = "-".join(WORD.findall(fold(spelt)))
    return whole if len(whole) <= 60 else whole[:61].rsplit("-", 1)[0]


def loose_key(name: str) -> str:
    """Equal for "Orders", "orders-api" and "Orders REST API"."""
    return re.sub(r"(?<=..)(?:rest|web)?api$", "", name_key(name))


def is_placeholder(fields: Fields) -> bool:
    return "placeholder" in fields.get("attributes", ())


def says_retired(text: str) -> bool:
    """True of "Retired", "Pager (deprecated)" and "Obsolete: send a fax", not "Retired users"."""
    return bool(_RETIRED_MARK.search(text))
