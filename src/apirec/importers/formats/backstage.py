"""Backstage entities, from descriptor files or the catalog API: APIs, Resources and Components."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from apirec.importers.documents import Broken, read_bytes
from apirec.importers.entries import (
    SCHEMA_FORMATS,
    SPEC_SUFFIXES,
    Entry,
    Fields,
    Link,
    says_retired,
)
from apirec.importers.formats.definitions import read_definition
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, prose, text, texts, tidy_entry
from apirec.text.hosts import sites
from apirec.text.names import name_key
from apirec.text.secrets import is_named_for_secrets

_REFERENCE = re.compile(r"(?:([^:/]+):)?(?:([^:/]+)/)?(.+)", re.S)
_KINDS = ("component", "resource", "api")
# For each relation: its field in a descriptor, and the kinds that a bare name may be.
_RELATIONS = {
    "consumesApi": ("consumesApis", ("api",)),
    "providesApi": ("providesApis", ("api",)),
    "dependsOn": ("dependsOn", _KINDS),
    "dependencyOf": ("dependencyOf", ("component",)),
    "apiConsumedBy": ("apiConsumedBy", ("component",)),
    "apiProvidedBy": ("apiProvidedBy", ("component",)),
}


def recognises(item: Any, source: Source) -> bool:
    return bool(re.match(r"(\w+\.)?backstage\.io/", text(item.get("apiVersion"))))


def read(entities: list[Any], source: Source) -> Iterator[Entry]:
    for number, entity in enumerate(entities, 1):
        if name_key(text(entity.get("kind"))) in _KINDS:
            entity = _substituted(entity, "", source)
        kind, metadata = name_key(text(entity.get("kind"))), mapping(entity.get("metadata"))
        name = text(metadata.get("name"))
        if not kind or (kind in _KINDS and not name):
            raise Broken(f"entity {number} needs a 'kind' and a 'metadata.name'")
        if kind not in _KINDS:
            source.note("left out entities that are not Components, APIs or Resources")
        elif "{{" in name:
            source.note("left out a template's entity, whose name is not filled in")
        else:
            namespace = (text(metadata.get("namespace")) or "default").lower()
            yield from _read_entity(entity, f"{kind}:{namespace}/{name.lower()}", source)


def _substituted(value: Any, field: str, source: Source, depth: int = 0) -> Any:
    """With the files that `$text`, `$json` and `$yaml` name written out, in the fields we read."""
    if field in ("definition", "annotations", "labels") or depth > 4:
        return value
    if isinstance(value, list):
        return [_substituted(item, field, source, depth + 1) for item in value]
    if not (reference := _reference(value)):
        inner = {k: _substituted(v, k, source, depth + 1) for k, v in mapping(value).items()}
        return inner or value
    if file := _follow(reference, source):
        return source.decode(read_bytes(file)) if "$text" in value else source.document(file)
    if field in ("metadata", "spec", *(each for each, _ in _RELATIONS.values())):
        raise Broken(f"its {field} is in {reference[:200]}. Import a folder that holds that file")
    return None


def _reference(value: Any) -> str:
    keys = ("$text", "$json", "$yaml", "$openapi", "$asyncapi")
    return next(filter(None, (text(mapping(value).get(key)) for key in keys)), "")


def _follow(reference: str, source: Source) -> Path | None:
    file = source.follow(reference)
    if file and (file.name.startswith(".") or is_named_for_secrets(file.stem)):
        source.note(f"did not follow {reference[:200]}, which may hold credentials")
        return None
    return file


def short_name(ref: str) -> str:
    """`web` for `component:default/web`, and `shop/web` for `component:shop/web`."""
    return ref.partition(":")[2].removeprefix("default/")


def _read_entity(entity: Fields, ref: str, source: Source) -> Iterator[Entry]:
    links = {relation: list(_links(entity, relation, ref, source)) for relation in _RELATIONS}
    entry = Entry(kind="api", ref=ref, stem=short_name(ref), fields=_fields(entity, ref))
    if ref.startswith("component:"):
        entry.kind = "app"
        entry.uses = (*links["consumesApi"], *links["dependsOn"])
        entry.provides = tuple(links["providesApi"])
        entry.fields = {k: v for k, v in entry.fields.items() if k not in ("url", "deprecated")}
    elif ref.startswith("resource:"):
        entry.fields["resource"] = True
    else:
        entry.id = entry.stem
        _add_definition(entry, mapping(entity.get("spec")), source)
    yield entry

    itself = (Link(name=short_name(ref), refs=(ref,)),)
    for relation in ("dependencyOf", "apiConsumedBy", "apiProvidedBy"):
        for other in links[relation]:
            if other.refs[0].startswith("component:"):
                side = {"provides" if relation == "apiProvidedBy" else "uses": itself}
                about = {"ref": other.refs[0], "stem": other.name, "fields": {"name": other.name}}
                yield Entry.model_validate({"kind": "app", "mention": True, **about, **side})


def _fields(entity: Fields, ref: str) -> Fields:
    metadata, spec = mapping(entity["metadata"]), mapping(entity.get("spec"))
    name, title = text(metadata["name"]), text(metadata.get("title"))
    attributes = {key: text(spec.get(key)) for key in ("type", "lifecycle", "owner", "system")}
    for key, usual_kind in (("owner", "group"), ("system", "system")):
        # One team should be one value to filter on, however the reference is spelt.
        if parts := _parse(attributes[key], ref):
            name_ = short_name(f":{parts[1]}")
            attributes[key] = name_ if parts[0] in (None, usual_kind) else f"{parts[0]}:{name_}"
    urls = [text(mapping(link).get("url")) for link in items(metadata.get("links"))]
    fields: Fields = {
        "name": title or name,
        "aliases": [name] if title else [],
        "description": prose(metadata.get("description")),
        "tags": texts(metadata.get("tags")),
        "url": next(filter(None, urls), ""),
        "attributes": attributes,
    }
    if says_retired(attributes["lifecycle"]):
        fields["deprecated"] = True
    return fields


def _links(entity: Fields, relation: str, holder: str, source: Source) -> Iterator[Link]:
    field, kinds = _RELATIONS[relation]
    references = texts(mapping(entity.get("spec")).get(field))
    for each in map(mapping, items(entity.get("relations"))):
        if each.get("type") == relation:
            target = mapping(each.get("target"))  # exports older than `targetRef` have only this
            kind, namespace, name = (text(target.get(k)) for k in ("kind", "namespace", "name"))
            references.append(
                text(each.get("targetRef")) or (name and f"{kind}:{namespace}/{name}")
            )
    for reference in references:
        if not (parts := _parse(reference, holder)):
            continue
        said, name = parts
        if said and said not in _KINDS:
            source.note(f"left out the link to {reference[:200]}, which is not a callable kind")
            continue
        refs = tuple(f"{each}:{name}" for each in ([said] if said else kinds))
        yield Link(name=short_name(refs[0]), refs=refs, resource=said == "resource")


def _parse(reference: str, holder: str) -> tuple[str | None, str] | None:
    """A reference's kind, if it has one, and `namespace/name`. The holder's is the default."""
    if not (parts := _REFERENCE.fullmatch(reference.lower())):
        return None
    return parts[1], f"{parts[2] or holder.partition(':')[2].partition('/')[0]}/{parts[3].strip()}"


def _add_definition(entry: Entry, spec: Fields, source: Source) -> None:
    remotes = [text(mapping(remote).get("url")) for remote in items(spec.get("remotes"))]
    entry.hosts = sites(*remotes)
    definition = spec.get("definition")
    try:
        if reference := _reference(definition):
            if not (file := source.follow(reference)):
                return
            if file.suffix.lower() in (*SPEC_SUFFIXES, *SCHEMA_FORMATS):
                # That file is imported in its own right, and merges with this entry.
                entry.spec_file = str(file)
                return
            definition = source.decode(read_bytes(file))
        defined = read_definition(definition, source)
    except Broken as error:
        source.note(f"left out the definition of {entry.id}: {error}")
        return
    if defined:
        for field in tidy_entry(defined):
            source.note(f"{field} of {entry.id}", "scrubbed")
        own, theirs = entry.fields, defined.fields
        entry.hosts += defined.hosts
        entry.operations = defined.operations
        entry.fields = theirs | {key: value for key, value in own.items() if value}
        entry.fields["tags"] = own["tags"] + theirs.get("tags", [])
        entry.fields["attributes"] = theirs.get("attributes", {}) | own["attributes"]
        if "operations" in theirs and defined.name:  # an empty stub identifies nothing
            entry.defined_as = defined.fingerprint()
            entry.fields["aliases"] = [*own["aliases"], defined.name]


FORMAT = Format(
    2, recognises, read, "Export /api/catalog/entities with no limit, or give every page together"
)
