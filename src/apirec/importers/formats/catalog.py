"""apirec's own `apis.jsonl` and `apps.jsonl`, as a source for another catalog."""

from collections.abc import Iterator, Sequence
from typing import Any

from apirec.catalog import storage
from apirec.catalog.operations import Operations
from apirec.catalog.records import Api, App
from apirec.errors import ApirecError
from apirec.importers.documents import Broken
from apirec.importers.entries import Entry, Link
from apirec.importers.formats.cells import is_mark
from apirec.importers.formats.recorder import Recorder
from apirec.importers.source import Format, Source
from apirec.text.hosts import sites
from apirec.text.secrets import is_secret_name

_KINDS: dict[str, type[Api] | type[App]] = {storage.APIS_FILE: Api, storage.APPS_FILE: App}
_SYNONYMS = {"title": "name", "summary": "description"}


def recognises(item: Any, source: Source) -> bool:
    if source.path.name not in _KINDS or "id" not in item:
        return False
    # With other headers, or a list typed as one string, it is a table that has this name.
    renamed = any(theirs in item and ours not in item for theirs, ours in _SYNONYMS.items())
    lists = (item.get(key) for key in ("tags", "apis", "aliases", "operations"))
    return not renamed and str not in map(type, lists)


def read(_: list[Any], source: Source) -> Iterator[Entry]:
    path = storage.current(source.path.parent, source.path.name)
    try:
        records: Sequence[Any] = storage.read_records(path, _KINDS[path.name]).records
        beside = storage.current(source.path.parent, storage.OPERATIONS_FILE)
        is_wanted = path.name == storage.APIS_FILE and not beside.is_symlink()
        operations = storage.read_operations(beside) if is_wanted else {}
    except ApirecError as error:
        raise Broken(str(error).removeprefix(f"{path}, ").rstrip(".")) from error
    for record in records:
        entry = _entry(record, source)
        if record.id in operations:
            entry.operations = _scrubbed(operations[record.id], source)
        yield entry


def _scrubbed(operations: Operations, source: Source) -> bytes:
    recorder = Recorder(source)
    for each in operations:
        recorder.add(
            each.id,
            name=each.name,
            summary=each.summary,
            description=each.description,
            deprecated=each.deprecated,
            input_schema=recorder.standalone(each.input_schema, inputs=True),
            output_schema=recorder.standalone(each.output_schema, inputs=False),
        )
    return recorder.finish()


def _entry(record: Api | App, source: Source) -> Entry:
    fields = record.model_dump(mode="json", exclude_defaults=True, exclude={"id"})
    fields = _without_secrets(fields, source)
    if isinstance(record, Api):
        return Entry(kind="api", id=record.id, fields=fields, hosts=sites(record.url))
    uses, provides = (
        tuple(Link(name=api) for api in fields.pop(key, ())) for key in ("apis", "provides")
    )
    return Entry(kind="app", id=record.id, fields=fields, uses=uses, provides=provides)


def _without_secrets(value: Any, source: Source) -> Any:
    """A record's own fields and attributes stay, unless they are named for a credential."""
    if isinstance(value, dict):
        secret = {key for key in value if is_secret_name(key) and not is_mark(str(value[key]))}
        for key in sorted(secret):
            source.note(f"the field {key!r}", "scrubbed")
        return {key: _without_secrets(value[key], source) for key in value if key not in secret}
    return [_without_secrets(each, source) for each in value] if type(value) is list else value


FORMAT = Format(5, recognises, read, ids_per_file=True, is_catalog=True)
