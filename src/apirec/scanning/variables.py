"""Which API a variable or a setting is for, by its name alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import yaml

from apirec.catalog.integration import Integration

# How the name of a credential or of a connection's setting ends. TWITTER_URL is only a link.
_SETTING = re.compile(
    r"_(?:(?:API|ACCESS|SECRET|APP|PRIVATE|PUBLIC|SITE)?KEY|SECRET|TOKEN|DSN|SID|PASSWORD|WEBHOOK|"
    r"BUCKET(?:_NAME)?|ENDPOINT|REGION|CREDENTIALS|CONNECTION_STRING|"
    r"(?:CLIENT|APP|APPLICATION|ACCOUNT|PROJECT|KEY|MERCHANT|TENANT|SITE|WEBSITE|TRACKING)_?ID|"
    r"(?:API|WEBHOOK|HOOK|REST)_(?:URL|HOST|BASE))$"
)
_NAME_END = re.compile(r"\w{0,100}", re.ASCII)
_NAME_START = re.compile(r"\w{0,100}\Z", re.ASCII)
_PROPERTY = re.compile(r"^[ \t]*([\w.-]{1,200})[ \t]*[=:]", re.MULTILINE)
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_KEY = re.compile(r"[\w.:-]{1,100}")
_SETTINGS_FILE = re.compile(
    r"(?:appsettings|application|settings|secrets|config)\b.*\.(?:json|ya?ml)\b|.*\.properties\b",
    re.IGNORECASE,
)
_MAX_NESTING = 32


class VariableIndex:
    """Matches whole words, after any prefix such as NEXT_PUBLIC_. The longest match decides."""

    def __init__(self, apis: Iterable[Integration]) -> None:
        claims: dict[str, list[int]] = defaultdict(list)
        for api, facts in enumerate(apis):
            for pattern in set(facts.variables):
                claims[pattern].append(api)
        # What several APIs share, such as AWS_REGION, is evidence of none of them.
        self._patterns = {pattern: apis[0] for pattern, apis in claims.items() if len(apis) == 1}

    @property
    def needles(self) -> Iterable[str]:
        """One of these is in any text that holds an API's variable."""
        doubled = {f"{pattern.partition('_')[0]}__" for pattern in self._patterns}  # as in .NET
        return doubled | {pattern.removesuffix("*") for pattern in self._patterns}

    def find(self, name: str) -> int | None:
        """The API that a variable is for."""
        words = [word for word in name.split("_") if word]
        patterns = ["_".join(words[start:]) for start in range(len(words))]
        if _SETTING.search(name):
            ends = range(1, len(words))
            patterns += ["_".join([*words[s:e], "*"]) for e in ends for s in range(e)]
        known = [pattern for pattern in patterns if pattern in self._patterns]
        best = max(known, key=lambda each: (each.count("_"), "*" not in each), default="")
        return self._patterns.get(best)

    def at(self, text: str, start: int) -> Iterator[tuple[int, str, int]]:
        """The API, name and place of the variable that holds the character at `start`."""
        head = _NAME_START.search(text[max(start - 100, 0) : start])
        tail = _NAME_END.match(text, start)
        assert head and tail  # both may be empty
        name = head[0] + tail[0]
        if name.isupper() and (api := self.find(name)) is not None:
            yield api, name, start

    def in_settings(self, name: str, text: str) -> Iterator[tuple[int, str, int]]:
        """As `at`, for keys: Spring and .NET read `stripe.apiKey` as STRIPE_API_KEY."""
        for key, place in _properties(text) if ".properties" in name else _nested_keys(text):
            # Both are tried, since "SendGrid" is one word and "ApiKey" is two.
            *sections, last = re.split(r"[.:]+", key)
            for spelt in ([*sections, _HUMP.sub(" ", last)], [_HUMP.sub(" ", key)]):
                if (api := self.find(re.sub(r"\W+", "_", " ".join(spelt)).upper())) is not None:
                    yield api, key, place
                    break


def is_settings_file(name: str) -> bool:
    return bool(_SETTINGS_FILE.match(name))


def _properties(text: str) -> Iterator[tuple[str, int]]:
    return ((each[1], each.start(1)) for each in _PROPERTY.finditer(text))


def _nested_keys(text: str) -> Iterator[tuple[str, int]]:
    """The dotted path of each plain value in YAML or JSON, as far as the text is valid."""
    # For each open mapping, the key whose value comes next, or None if a key comes next.
    keys: list[str | None] = []
    is_mapping: list[bool] = []
    try:
        for event in yaml.parse(text.replace("\t", " "), yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(keys) == _MAX_NESTING:
                    return
                keys.append(None)
                is_mapping.append(isinstance(event, yaml.MappingStartEvent))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                del keys[-1], is_mapping[-1]
            elif isinstance(event, yaml.ScalarEvent) and keys and is_mapping[-1]:
                if keys[-1] is None:
                    keys[-1] = event.value if _KEY.fullmatch(event.value) else ""
                    continue
                assert event.start_mark
                yield ".".join(filter(None, keys[-3:])), event.start_mark.index
            if keys:
                keys[-1] = None
    except yaml.YAMLError:
        return  # such files are often templates
