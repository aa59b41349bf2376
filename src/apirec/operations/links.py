"""Which outputs can feed which inputs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apirec.catalog.operations import Operation
from apirec.operations import wording
from apirec.operations.fields import ID, VAGUE, Field, Interface
from apirec.operations.wording import Action

SOURCE_FEATURES = (
    "own_record",
    "declared",
    "every_noun",
    "same_subject",
    "searches",
    "lists",
    "creates",
    "writes",
    "parent_path",
    "other_handles",
    "mentioned",
    "any_noun",
    "takes_nothing",
    "path_depth",
    "is_personal",
)
MAX_SOURCES = 24
_MAX_OPTIONAL = 4
_UNDECLARED = Field("", ())
_NAME = re.compile(r"[A-Za-z][\w.-]*[A-Za-z\d]|(?<![\w/])/[\w/{}.-]*[\w}]")


class Need(NamedTuple):
    """An input that another call may have to supply, and the calls that can."""

    field: Field
    sources: dict[int, tuple[int, ...]]
    """By position in the API, the `SOURCE_FEATURES` of each."""


def best_output(source: Interface, wanted: Field, same_api: bool = True) -> Field | None:
    """The output that fits an input best. Its path is empty if the schema does not declare it.

    Args:
        source: The call whose output it is.
        wanted: The input.
        same_api: Whether the two share their records, as the calls of one API do.
    """
    if wanted.kind:
        fitting = [each for each in source.outputs if _is_same_handle(each, wanted)]
        # Two APIs may each have customers, but their ids differ unless one names the other's.
        fitting = [each for each in fitting if same_api or each.name[1:]]
        if fitting:
            return max(fitting, key=lambda each: (each.is_main, each.name == wanted.name))
    if not wanted.name or (wanted.kind and not wanted.name[1:]):
        named = []
    else:
        named = [each for each in source.outputs if each.is_main and _is_same(each, wanted, source)]
    if not wanted.kind and same_api and (handle := wanted.as_handle).kind:
        own = (each for each in source.outputs if each.is_main and _is_same_handle(each, handle))
        if found := next(own, None):
            return found
    if named:
        return max(named, key=lambda each: len(each.name))
    if wanted.kind and same_api and _may_yield(source, wanted):
        bare = (each for each in source.outputs if each.is_main and each.name == (ID,))
        return next(bare, _UNDECLARED)
    return None


def _is_same_handle(output: Field, wanted: Field) -> bool:
    return output.kind == wanted.kind and wanted.nouns[-1] in output.nouns


def _is_same(output: Field, wanted: Field, source: Interface) -> bool:
    """Equal names, or such as `name` of a restaurant and `restaurant_name`."""
    if output.name == wanted.name:
        return not set(output.name) <= VAGUE
    owner, rest = wanted.name[:1], wanted.name[1:]
    return bool(rest) and output.name == rest and owner[0] in source.subject


def _may_yield(source: Interface, wanted: Field) -> bool:
    """Whether a call finds or makes such records, though its schema shows no such handle."""
    if any(each.kind and each.nouns and each.is_main for each in source.outputs) and source.subject:
        return False
    if not source.subject:
        return source.is_search
    finds = source.is_search or source.action in (Action.READ, Action.CREATE)
    return finds and wanted.nouns[-1] in source.subject[-1 - source.is_search :]


class NeedFinder:
    """Finds, within one API, the calls that can supply each operation's handles."""

    def __init__(self, operations: Sequence[Operation], interfaces: Sequence[Interface]) -> None:
        self._operations, self._interfaces = operations, interfaces
        self._handles = [
            {each.nouns[-1] for each in interface.inputs if each.kind and each.is_main}
            for interface in interfaces
        ]
        self._required = [
            {each.head for each in interface.inputs if each.is_main} for interface in interfaces
        ]
        self._by_noun: dict[str, list[int]] = defaultdict(list)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        self._by_name: dict[str, int] = {}
        for position, (operation, interface) in enumerate(zip(operations, interfaces, strict=True)):
            if operation.deprecated or interface.action == Action.DELETE:
                continue
            nouns = {noun for each in interface.outputs for noun in each.nouns}
            if interface.is_search:  # it may find the name of a record, where there is no id
                nouns |= {each.head for each in interface.outputs if each.is_main and each.name}
            for noun in nouns.union(interface.subject or [""] * interface.is_search):
                self._by_noun[noun].append(position)
            self._by_path[_bare(interface.path)].append(position)
            for name in (operation.id, operation.name):
                if wording.split(name)[1:]:  # one word would be found in any sentence
                    self._by_name[name] = position
            if interface.path and interface.action == Action.READ:
                self._by_name[interface.path] = position
        self._subjects = {each.subject[-1] for each in interfaces if each.subject}
        self._makers = {
            interface.subject[-1]: position
            for position, interface in reversed(list(enumerate(interfaces)))
            if interface.subject and wording.verb(operations[position]) in ("create", "new")
        }
        self._kept = set[str]()
        for position in filter(self._finds, range(len(interfaces))):
            own = (each for each in interfaces[position].outputs if each.is_main)
            self._kept.update(interfaces[position].subject, *(each.nouns for each in own))
        self.consumers = Counter(noun for handles in self._handles for noun in handles)
        """How many operations require a handle of each noun."""
        self._found: dict[tuple[object, ...], list[tuple[int, Field]]] = {}

    def needs(self, position: int) -> Iterator[Need]:
        interface = self._interfaces[position]
        required = [each for each in interface.inputs if each.is_main]
        optional = [each for each in interface.inputs if not each.is_main and self._is_known(each)]
        in_description = self._mentioned(self._operations[position].description) - {position}
        done, offered = set(), set[int]()
        for field in [*required, *optional[:_MAX_OPTIONAL]]:
            if field.key in done:
                continue
            done.add(field.key)
            mentioned = self._mentioned(field.description)
            parent = _bare(interface.path.partition(f"{{{field.path}}}")[0]) if field.kind else ""
            found = dict.fromkeys(mentioned, _UNDECLARED) | dict(self._candidates(field))
            found |= self._fitting(self._by_path.get(parent, ()) if parent else (), field)
            found.pop(position, None)
            if found:
                offered |= found.keys()
                yield self._need(position, field, found, parent, mentioned | in_description)
        if rest := sorted(in_description - offered):  # as in "call `open_file` first"
            found = dict.fromkeys(rest, _UNDECLARED)
            yield self._need(position, _UNDECLARED, found, "", in_description)
        # A tool that adds a table "to a document" needs one, though it takes no id for it.
        if not (interface.path or self._handles[position] or interface.action == Action.READ):
            operation = self._operations[position]
            said = wording.terms(f"{operation.id} {operation.summary}")
            for noun in dict.fromkeys(each for each in said if each in self._makers):
                if (maker := self._makers[noun]) not in {position, *offered, *in_description}:
                    yield self._need(position, Field("", (noun,)), {maker: _UNDECLARED}, "", set())

    def unsupplied(self, position: int) -> Iterator[Field]:
        """Its required handles, such as `pet_id`, of records that this API does not keep."""
        for field in self._interfaces[position].inputs:
            if field.is_main and field.kind and field.head not in self._kept:
                yield field

    def offers(self, position: int) -> Iterator[tuple[tuple[str, str], tuple[int, ...]]]:
        """The noun and kind of each handle that it finds unaided, with its `SOURCE_FEATURES`."""
        source = self._interfaces[position]
        if self._finds(position) and not self._handles[position]:
            for output in source.outputs:
                for noun in output.nouns[-1:] if output.is_main else ():
                    wanted = output._replace(nouns=(noun,))
                    features = self._features(position, wanted, position, output, "", False)
                    yield (noun, output.kind), features

    def _finds(self, position: int) -> bool:
        source = self._interfaces[position]
        is_read = source.action == Action.READ or source.is_search
        return is_read and not self._operations[position].deprecated

    def _need(
        self, position: int, field: Field, found: dict[int, Field], parent: str, mentioned: set[int]
    ) -> Need:
        return Need(
            field,
            {
                source: self._features(position, field, source, output, parent, source in mentioned)
                for source, output in found.items()
            },
        )

    def _is_known(self, field: Field) -> bool:
        """Whether it is a handle, or is called after records that the API has."""
        return bool(field.kind) or (bool(field.as_handle.kind) and field.head in self._subjects)

    def _candidates(self, field: Field) -> list[tuple[int, Field]]:
        key = (field.nouns[-1:], field.kind, field.name, bool(field.choices))
        if key not in self._found:
            nouns = [field.head, ""] if field.kind else [field.head] * bool(field.name)
            found = self._fitting([each for noun in nouns for each in self._by_noun[noun]], field)
            found.sort(key=lambda each: self._rough_order(*each))
            self._found[key] = found[:MAX_SOURCES]
        return self._found[key]

    def _fitting(self, positions: Sequence[int], field: Field) -> list[tuple[int, Field]]:
        # A call that requires the same is no way to find it.
        taken = self._handles if field.kind else self._required
        free = (each for each in positions if field.head not in taken[each])
        outputs = ((each, best_output(self._interfaces[each], field)) for each in free)
        return [(each, output) for each, output in outputs if output]

    def _rough_order(self, position: int, output: Field) -> tuple[bool, bool, bool, int]:
        source = self._interfaces[position]
        is_mention = bool(output.path) and not output.is_main
        writes = source.action != Action.READ and not source.is_search
        return is_mention, not source.is_search, writes, len(self._handles[position])

    def _features(
        self, target: int, field: Field, position: int, output: Field, parent: str, mentioned: bool
    ) -> tuple[int, ...]:
        source = self._interfaces[position]
        return (
            output.is_main or not output.path,
            bool(output.path),
            set(field.nouns) <= {*output.nouns, *source.subject},
            (field.head,) == source.subject[-1:],
            source.is_search,
            source.is_list,
            source.action == Action.CREATE,
            source.action != Action.READ and not source.is_search,
            bool(parent) and _bare(source.path) == parent,
            min(len(self._handles[position] - self._handles[target]), 2),
            mentioned,
            not source.subject,
            not any(each.is_main for each in source.inputs),
            min(len(wording.resource_words(source.path)), 5),
            source.is_personal,
        )

    def _mentioned(self, text: str) -> set[int]:
        """The operations that a description names, as in "an id from `list_files`"."""
        return {self._by_name[name] for name in _NAME.findall(text) if name in self._by_name}


def _bare(path: str) -> str:
    return wording.PATH_PARAMETER.sub("{}", path).removesuffix(".json").rstrip("/")
