"""What a table's columns mean, and so whether its rows are APIs, apps or pairs of both."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Literal

from apirec.importers.documents import Broken
from apirec.importers.source import Source
from apirec.importers.tidy import spell_out
from apirec.text.names import name_key
from apirec.text.secrets import is_named_for_secrets, is_secret_name
from apirec.text.words import words

type TableKind = Literal["apis", "apps", "pairs", "skip"]

# For each field, its usual headers without case or spaces, the likeliest first.
HEADERS = {
    "id": "id slug identifier",
    "name": "name title displayname nom nombre nome naam titel titre titulo bezeichnung",
    "description": "description summary desc about overview purpose details whatitdoes"
    " beschreibung descripcion descricao descrizione beschrijving omschrijving",
    "tags": "tags tag categories category keywords labels topics primarycategory"
    " secondarycategories kategorie kategorien categorie categoria categorias motscles"
    " palabrasclave palavraschave",
    "url": "url baseurl apiurl endpoint apiendpoint link website homepage host docs docsurl"
    " documentation documentationurl",
    "spec": "spec specfile specpath specification openapi openapispec swagger swaggerfile",
    "aliases": "aliases alias aka alsoknownas",
    "operations": "operations endpoints capabilities",
    "deprecated": "deprecated isdeprecated",
    "resource": "resource",
    "quality": "quality",
    "apis": "apis relatedapis apisused usedapis uses usesapis consumesapis consumes apiids apinames"
    " apilist memberapis integrations services dependencies dependson",
    "provides": "provides providesapis",
    "created": "created createdat createdon createddate datecreated creationdate date submitted"
    " submitteddate submitdate launched launchdate golive golivedate",
    "app": "app appname application applicationname mashup mashupname workflow workflowname project"
    " projectname consumer anwendung aplicacion aplicacao applicazione applicatie",
    "api": "api apiname relatedapi apiused service servicename schnittstelle",
    "app_id": "appid applicationid mashupid workflowid projectid",
    "api_id": "apiid serviceid",
}
_RANKED = {
    header: (field, rank)
    for field, headers in HEADERS.items()
    for rank, header in enumerate(headers.split())
}
_QUALIFIED = re.compile(
    r"(?:api|app|application|mashup|service|short)(description|summary|tags|categor\w+)"
)
_STATES = "active internal public external private enabled live archived beta free paid critical"
_DESCRIPTIVE = frozenset(
    f"""{_STATES} owner owners team squad group department maintainer contact author vendor provider
    company organization organisation auth authentication security lifecycle status stage maturity
    tier plan price pricing cost billing version type kind category protocol format style transport
    cors https limit limits quota sla uptime latency region regions country countries residency
    language languages sdk sdks license licence source hosted hosting visibility environment
    platform system domain product criticality priority classification compliance rating docs
    documentation repository repo updated modified besitzer verantwortlich proprietaire equipe
    propietario equipo eigenaar preis prix precio preco prezzo prijs statut estado""".split()
)
_QUALIFIERS = frozenset(
    """api app service is has name email method model scheme level rate data open self last business
    technical tech primary monthly per month usd eur required url link at date""".split()  # noqa: SIM905
)
_API_SIGNS = {"aliases", "operations", "deprecated", "quality", "auth", "authentication", "baseurl"}
_API_SIGNS |= {"endpoint", "cors", "authtype", "ratelimit"}
_KINDS: dict[str, TableKind] = {"apis": "apis", "apps": "apps"}
_NAMING = {"id", "name", "app", "api", "app_id", "api_id"}


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """The places of each field's columns, the likeliest first."""
    by_user = {name_key(column): (field, -1) for field, column in chosen.items()}
    found: dict[str, list[tuple[int, int]]] = {}
    for place, title in enumerate(header):
        key = name_key(title[:100])
        if key not in by_user:  # "API(s) used (comma separated)"
            key = name_key(re.sub(r"\(.*?\)", "", title[:100].replace("(s)", "s")))
        if qualified := key not in by_user and _QUALIFIED.fullmatch(key):
            key = qualified[1]
        # Several columns may share one list: "API 1", "API 2".
        numbered = {"api": ("apis", 99), "tag": ("tags", 99)}.get(key.rstrip("0123456789"))
        if meaning := by_user.get(key) or _RANKED.get(key) or numbered:
            found.setdefault(meaning[0], []).append((meaning[1], place))
    return {field: [place for _, place in sorted(ranked)] for field, ranked in found.items()}


def is_descriptive(title: str) -> bool:
    """Whether a column is known to describe its row: "Owner" or "Rate limit", not "Notes"."""
    said = set(words(spell_out(re.sub(r"\(.*?\)", "", title[:100])))) - _QUALIFIERS
    known = find_columns([title], {}) or (said and said <= _DESCRIPTIVE)
    return bool(known) and not is_secret_name(title)


def is_state(title: str) -> bool:
    return name_key(title).removeprefix("is") in _STATES.split()


def header_score(row: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How much a row looks like the header: zero unless a column says what each row is."""
    columns = find_columns(row, chosen)
    return len(columns) if columns.keys() & _NAMING or {"description", "apis"} <= {*columns} else 0


def is_header(row: Sequence[object]) -> bool:
    """Whether a row is nothing but usual headers, as where a second table starts."""
    cells = [str(cell)[:100] for cell in row if cell]
    return len(cells) > 1 and all(name_key(cell) in _RANKED for cell in cells)


def table_kind(
    header: Sequence[str], fields: set[str], sheet: str, source: Source
) -> TableKind | None:
    """What the rows are; None for a table that seems to be about something else."""
    chosen = {name_key(name): kind for name, kind in source.options.kinds.items()}
    for name in map(name_key, (sheet, source.path.name, source.path.stem)):
        if name and name in chosen:
            return _KINDS.get(chosen[name], "skip")
    for name in filter(is_named_for_secrets, (sheet, source.path.stem)):
        option = shlex.quote(f"{name}=apis")
        source.note(f"passed over {name!r}, which is named for secrets (--as {option} reads it)")
        return "skip"
    has_app, has_api = fields & {"app", "app_id"}, fields & {"api", "api_id"}
    keys = set(map(name_key, header))
    hinted = _hint(sheet) or _hint(source.path.stem)
    # An "integrations" column does not make a list of APIs one of apps.
    of_apis = has_api or (hinted == "apis" and not any("api" in key for key in keys))
    if "apis" in fields and (has_app or not of_apis):
        return "apps"
    if has_app and has_api:
        return "pairs"
    if "name" in fields and "api" in keys and hinted != "apis":
        return "pairs"
    # Among a folder's other files, a column of names is not enough.
    only_hint = hinted and len(words(sheet or source.path.stem)) == 1
    if not (source.named or only_hint or fields & {"description", "tags"} or "api" in keys):
        return None
    has_api_signs = not _API_SIGNS.isdisjoint(fields | keys)
    # Beside a column of names, one headed "project" or "application" may only say whose it is.
    if has_app and ("name" not in fields or not (hinted or has_api_signs)):
        return "apps"
    if has_api and "name" not in fields:
        return "apis"
    if hinted:
        return hinted
    if has_api_signs or "api_id" in fields:
        return "apis"
    if "" in chosen:
        return _KINDS.get(chosen[""], "skip")
    only_describes = all(map(is_descriptive, filter(None, header))) or source.named
    if "url" in fields or ("description" in fields and "created" not in fields and only_describes):
        return "apis"
    name = sheet or source.path.name
    raise Broken(
        "are its rows APIs or apps? Name the file apis or apps, head its first column API or App, "
        f"or give apirec import --as '{name}=apis' or --as '{name}=apps'"
    )


def _hint(name: str) -> TableKind | None:
    said = set(words(name))
    apis = bool(said & {"api", "apis"})
    apps = bool(said & {"app", "apps", "applications", "mashup", "mashups", "workflows"})
    return None if apis == apps else "apis" if apis else "apps"
