"""Each API's operation records, from its entries and hand edits, and the calls of logged tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from apirec.catalog.operations import Operation, Operations, distinct_name, tool_name
from apirec.importers.edits import Records, apply_edits
from apirec.importers.entries import Fields
from apirec.importers.formats import logs
from apirec.importers.groups import Group, Member

type OperationsByApi = dict[str, Operations]


def of_group(group: Group) -> Operations:
    """The operations of its current entries. Where two have one id, the leading entry's wins."""
    lists = [Operations(entry.operations) for entry, _ in group.current if entry.operations]
    if len(lists) == 1:
        return lists[0]
    merged: dict[str, Operation] = {}
    for operation in (operation for each in lists for operation in each):
        merged.setdefault(operation.id, operation)
    return Operations.of(merged.values())


def with_edits(
    written: Mapping[str, bytes],
    current: Mapping[str, Operations],
    fresh: OperationsByApi,
    renames: Mapping[str, str],
    apis: Records,
) -> OperationsByApi:
    """The fresh operations of each of `apis`, with what was edited, added or deleted by hand."""
    result = dict(fresh)
    for id_ in sorted(written.keys() | current.keys()):
        base, mine = Operations(written.get(id_, b"")), current.get(id_, Operations())
        heir = id_ if id_ in apis else renames.get(id_, id_)
        if heir not in fresh and base.data and base.data == mine.data:
            result[heir] = mine  # a hand edit keeps the API, though it has left its source
        elif base.data != mine.data and heir in apis:
            before, now = _dump(base), _dump(mine)
            edited, _ = apply_edits(before, now, _dump(result.get(heir, ())), {})
            edited |= {key: fields for key, fields in now.items() if key not in before}
            result[heir] = Operations.of(map(Operation.model_validate, edited.values()))
    return {id_: result[id_] for id_ in apis if id_ in result and result[id_].data}


def _dump(operations: Iterable[Operation]) -> Records:
    return {each.id: each.model_dump(exclude_defaults=True) for each in operations}


class Calls:
    """Finds the operation that each tool name in a log means.

    A log is itself the API of the tools that no other source, and no earlier log, describes.
    """

    def __init__(
        self, apis: Sequence[Group], operations: OperationsByApi, by_hand: OperationsByApi
    ) -> None:
        self._meant: dict[str, dict[str, str]] = defaultdict(dict)
        logged = [api for api in apis if api.lead.format == logs.NAME]
        self._tools = {
            label: [each.id for each in operations[api.id]]
            for api in logged
            for label in api.labels
        }
        own = {api.id: operations.pop(api.id) for api in logged}
        for api, listed in (*operations.items(), *by_hand.items()) if logged else ():
            self._learn(api, listed)
        for api, listed in own.items():
            unknown = [each for each in listed if not self._choices(each.id)]
            operations[api] = Operations.of(unknown)
            self._learn(api, unknown)
        self.redundant = [api for api in logged if not operations[api.id]]
        """The logs that describe no tool of their own."""
        self._shares = {
            label: Counter(api for name in names for api in self._choices(name))
            for label, names in self._tools.items()
        }

    def of(self, members: Iterable[Member]) -> Fields:
        """The ids of the operations that an app's entries called, by API."""
        called: dict[str, dict[str, None]] = defaultdict(dict)
        for entry, file in members:
            for choices in filter(None, map(self._choices, entry.calls)):
                # Of namesakes, the one in the API that has most of this log's tools.
                api = max(sorted(choices), key=self._shares[file.label].__getitem__)
                called[api][choices[api]] = None
        return {api: list(ids) for api, ids in sorted(called.items())}

    def _learn(self, api: str, operations: Iterable[Operation]) -> None:
        for each in operations:
            name = tool_name(each)
            for spelt in (each.id, each.name, name, distinct_name(name, api, each.id)):
                self._meant[spelt].setdefault(api, each.id)
            self._meant[f"mcp__{api}__{each.id}"][api] = each.id

    def _choices(self, name: str) -> dict[str, str]:
        """By API, the operation of this name. MCP clients put the server's name before it."""
        return self._meant.get(name) or self._meant.get(name.split("__", 2)[-1], {})
