"""Removing the credentials that people paste into text.

A value goes if it has the shape of a known token, if it is assigned to a label such as "password",
or if it looks like a key, password or PIN and such a label stands anywhere near it. The more it
reads like a word, the clearer its label must be.
"""

import re
from enum import IntEnum
from functools import lru_cache

from apirec.text.words import STOP_WORDS

REMOVED = "[removed]"

_PASSWORD = r"""passw(?:or)?[dt]|passwoord|pwd|p/?w|pass[ -]?(?:phrase|code)|access[ ]code|kennwort
    |wachtwoord|l[öo]senord(?:et)?|mot[ ]de[ ]passe|contrase[nñ]a|senha|has[lł]o|heslo|пароль
    |パスワード|密码|비밀번호"""
_KEY = r"""(?:api|app|access|auth|client|secret|private|subscription|licen[cs]e)[ _-]?
    (?:key|token|secret)|secret|credential|creds|zugangsdaten|密钥"""
_OTHER = r"""key|token|pass|pin|pat|sig|dsn|jwt|bearer|authori[sz]ation|cookie|log[ -]?in|cl[ée]
    |clave|chave|chiave|klucz|sleutel|nyckel
    |schl[üu]ssel|ключ|токен|(?:test|demo|admin)[ ](?:account|user)"""
# A whole word, or a part of one such as `dbPassword` or `API_KEY`: not "hockey" or "turnkey".
_LABEL = re.compile(
    rf"""(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))
    (?i:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|(?P<other>{_OTHER}))s?(?![a-z])""",
    re.X,
)
_QUOTED = r""""[^"\n]{1,200}"|'(?![.,]? )[^'\n]{1,200}'|`[^`\n]{1,200}`"""
_VALUE = rf"""(?P<value>{_QUOTED}|[^\s"'`<]+)"""
_SCHEME = r"(?:(?:bearer|basic|token)[ ]+)?"
_ASSIGNED = re.compile(
    rf"""(?P<about>(?:[ _-][\w-]{{1,30}}|[ ]?[(\[][^()\[\]\n]{{1,40}}[)\]]){{0,6}}?)
    (?P<sign>["'`*]{{0,3}}[ \t]{{0,9}}(?:[-=]>|[:=|>\uff1a\u2192])[*\s]{{0,9}}
        |[ ](?:is|was|ist|est|es|[-\u2013\u2014])(?:[ ]now)?:?[ ])
    (?P<scheme>{_SCHEME}){_VALUE}""",
    re.X | re.I,
)
_NEXT_WORD = re.compile(rf"""(?:[ \t]+(?:to|with))?[ \t]+{_SCHEME}{_VALUE}""", re.I)
_NO_SECRET = re.compile(r"[ _-]?(?:id|arn|name|type|url|length|polic\w+|manager)s?(?![a-z])", re.I)
# "ann / sunflower", but not "Google/GitHub".
_USER_AND_PASSWORD = re.compile(r"(?P<value>[a-z][\w.@-]{1,60}(?: / |[/:])(?!/)\S+)")
_BEFORE = re.compile(
    r"""(?<!\S)(?P<value>"\S{4,99}"(?= as)|\S{6,100}(?= is)) \w\w (?:the|our|my) (?:\w+ )?$"""
)
# A word with a digit in it, or the value of `-pVALUE`.
_CANDIDATE = re.compile(
    r"""(?<![!#-&+-/@\\^\w~])(?:-p)?+(?=[^\s\d]{0,99}\d)(?P<value>[!#-&+./@^\w~-]{4,200}+=*)""",
    re.A,
)
_NEAR = 100
_OF_PASSWORDS = rf"{_PASSWORD}|pass\b|cred|log.?[io]n|sign.?in|unlock|secret|\bp:"
_LABELS_NEAR = {
    "key": re.compile(rf"{_KEY}|{_PASSWORD}|(?:{_OTHER}|auth)s?\b", re.X | re.I),
    "password": re.compile(rf"{_KEY}|{_OF_PASSWORDS}", re.X | re.I),
    "pin": re.compile(r"\bPIN\b|(?i:pass.?code|(?:secret|unlock|access|door) code)"),
}
_CONDITION = re.compile(r"\b(?:if|when|once|or|whether|that|unless|for) (?:\w+ ){0,2}$", re.I)
_VERB = re.compile(r"\b(?:must|should|can|may|will|is|are)\b")
_CLAUSE_END = re.compile(
    r"""(?<=[.,;"'`)])|[ \t]*(?:$|[\n|(<"'`]|[\w-]+[:=]|(?:for|on|in|and|then|until) )"""
)
_PLACEHOLDER = re.compile(
    r"""^[{<\[%]|^\$[{(]|^\$?[A-Z]+(?:_[A-Z]+)+$|^\$[A-Z]+$|://|^/|/\*|^true|^false|\*{3}|\.{3}|removed\]
    |(?i:^[\w.:+-]+@[\w-]+\.[a-z.]+$|^arn:|your|x{4}|^[a-z]+_(?:key|token|secret)$)""",
    re.X,
)
_NOT_A_VALUE = re.compile(
    r"""yes|none|n/a|null|true|false|tbd|string|integer|boolean|optional|mandatory|empty|blank
    |unknown|wrong|incorrect|correct|sent|set|reset|(?:in)?valid|free|weak|secret|key|token|password
    |bearer|basic|necessary|present|unique|(?:in)?active|\w+(?:ed|ing|ble)|case.\w+|no-\w+|\w+-only""",
    re.X | re.I,
)
_STANDARD = re.compile(
    r"(?:oauth|sha|md|base|[ehpr]s|ed|rsa|aes|x|p|pkcs|utf|u?int|erc|rfc|iso|ipv|tls|v)\d+|\d+bit",
    re.I,
)
_KNOWN_TOKEN = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[\s\S]*?(?:-----END[A-Z ]{0,40}-----|\Z)
    | (?<![\w-])(?: (?:sk|rk|pk)_(?:live|test)_[^\W_]{6,} | xox[a-z]-\d[\w-]{6,} | gh[pousr]_\w{8,}
        | (?:sk|gsk|xai|pplx|hf|r8|ntn|npm|glpat|github_pat|whsec|shpat|xapp|tvly|apify_api)
          [-_](?=[\w-]{0,80}?(?:\d[a-zA-Z]+\d|[a-z][A-Z]{2}|[^\W_]{24}))[\w-]{16,}
        | (?:AKIA|ASIA)[A-Z\d]{16}\b | AIza[\w-]{20,} | ya29\.[\w.-]{10,} | SG\.[\w.-]{20,}
        | eyJ[\w-]{8,}\.[\w.-]{8,} | (?:bot)?\d{6,12}:(?=[\w-]{0,40}[A-Z])[\w-]{30,} )
    | (?:(?<=\s-u\s)|(?<=\s--user\s))["']?[\w.@-]{1,60}:\S+
    | (?<![\w.:-])(?!(?:mailto|sips?|acct|user|group|from|to|e?mail|\w+Account):)
      [\w.-]{1,60}:(?!//)[^\s@]{1,100}@(?=[\w-]+\.\w)""",
    re.X,
)
_AN_ID = re.compile(
    r"(?:(?<!secret.)(?<![a-z])(?i:ids?|[gu]uid|hash|digest|etag|sha-?\d*|commit|checksum|fingerprint)"
    r"|[a-z]I[dD])\b\W*(?:[A-Za-z.]+\W+){0,2}$|\w:$"
)
_URL = re.compile(
    r"(?<![\w+.-])(?:[a-z][\w+.:-]{0,30}://|[\w.-]{1,100}\.[a-z]{2,10}[/?])[^\s<>\"`]+", re.I
)
# A password may hold "/" or "@", so the user part ends at the last "@" unless a port comes first.
_USER = re.compile(r"^([\w+.:-]*//)?(?:[^/?#:@]*:(?!//|\d+(?:[/?#]|$))\S*@|[^/?#]*@)")
_PARAMETER = re.compile(r"(?<=[?&#;/])([\w.-]+)=([^&#;]*)[&;]?")
_SECRET_PARAMETER = re.compile(r"app_?id|auth|code|signature|[kt]", re.I)
_HOOK = re.compile(
    r"(?:hooks?\.[^/]+/services|/webhookb2|/hooks/catch|/webhook(?:-test)?)/(?=[^.]+$)"
)


class _Look(IntEnum):
    ORDINARY = 0
    WORD = 1
    MIXED = 2  # hunter2
    RANDOM = 3  # Tr0ub4dor&3


@lru_cache(4096)
def is_secret_name(name: str) -> bool:
    """Whether a column, field or variable with this name holds credentials."""
    return bool(_LABEL.search(name))


def is_named_for_secrets(name: str) -> bool:
    """True of a file or sheet called "Passwords" or "api-keys", but not "Key APIs"."""
    labels = [
        found for found in _LABEL.finditer(name) if not found["other"] or found[0][-1] in "sS"
    ]
    return bool(labels) and not re.search(r"(?i)(apis|apps|services|applications)$", name)


def scrub(text: str) -> str:
    """Free text without anything that looks like a credential."""
    if "/" in text or "=" in text:
        text = _URL.sub(_scrub_url_in_text, text)
    text, end = scrub_known(text), 0
    kept = []
    for label in _LABEL.finditer(text):
        if label.start() >= end and (span := _labelled(text, label)) and span[0] >= end:
            kept.append(text[end : span[0]])
            end = span[1]
    return _CANDIDATE.sub(_scrub_candidate, REMOVED.join([*kept, text[end:]]))


def scrub_known(text: str) -> str:
    """The text without tokens in the shapes that well-known services issue."""
    return _KNOWN_TOKEN.sub(REMOVED, text)


def scrub_auth(text: str) -> str:
    """An "auth" cell should name a scheme, but may hold the credential itself."""
    return re.sub(r"\S+", lambda word: REMOVED if _look(word[0]) > _Look.WORD else word[0], text)


def scrub_url(url: str) -> str:
    """The URL without its user, and without the parts of its path and query that are tokens."""

    def parameter(found: re.Match[str]) -> str:
        labelled = is_secret_name(found[1]) or _SECRET_PARAMETER.fullmatch(found[1])
        return "" if (labelled and _look(found[2])) or looks_random(found[2]) else found[0]

    # A JDBC URL has its user and password after a semicolon.
    cleaned = _PARAMETER.sub(parameter, re.sub(r"(^\w+:\w+:.*?);.*", r"\1", without_user(url)))
    if hook := _HOOK.search(cleaned):
        return cleaned[: hook.end()]
    parts = re.split("(?=[/?#])", cleaned)
    for place in range(3 if "//" in cleaned else 1, len(parts)):
        part = parts[place][1:]
        labelled = is_secret_name(parts[place - 1]) and _look(part) >= _Look.MIXED
        if labelled or _KNOWN_TOKEN.search(part) or looks_random(part):
            return "".join(parts[:place]) + "/"
    return url if cleaned == url else cleaned.rstrip("?&#;")


def without_user(url: str) -> str:
    return _USER.sub(r"\1", url) if "@" in url else url


def looks_random(word: str) -> bool:
    """Whether a long run of it changes between digits and cases more often than names do."""
    return any(
        len(re.findall(r"\d+", run)) >= 4 or _short_parts(run) >= 0.2 * len(run)
        for run in re.findall(r"[A-Za-z\d]{16,}", word)
    )


def _short_parts(run: str) -> int:
    return sum(len(part) < 3 for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", run))


def _labelled(text: str, label: re.Match[str]) -> tuple[int, int] | None:
    """Where the value is that a label calls a secret."""
    name, start = label[0].lower(), label.end()
    if _NO_SECRET.match(text, start):
        return None
    # A "key" alone is mostly a map's, and "X-Key" is a header.
    is_compound = text.endswith(("-", "_"), 0, label.start()) and name[:3] in ("key", "tok")
    is_vague = label["other"] and not is_compound
    if found := _ASSIGNED.match(text, start):
        value, sign, look = found["value"], found["sign"].strip(), _look(found["value"])
        if _is_prose(text, label, found):
            is_secret = look > _Look.WORD + (not label["password"])
            return _span(found) if is_secret else None
        if name.startswith(("log", "cred", "test", "demo", "admin")) and (
            pair := _USER_AND_PASSWORD.match(text, found.start("value"))
        ):
            return _span(pair)
        if sign[0].isalpha():
            is_clear = label["password"]
        else:
            is_clear = not is_vague or (not found["about"] and name in ("token", "pass"))
        if look and (found["scheme"] or (is_clear and _CLAUSE_END.match(text, found.end()))):
            return _span(found)
        if look > _Look.WORD + bool(is_vague and (found["about"] or not value.islower())):
            return _span(found)
        if name == "pin" and re.fullmatch(r"\d{4,8}\W?", value):
            return _span(found)
    if found := _NEXT_WORD.match(text, start):
        is_quoted = label["password"] and found["value"][0] == '"'
        if (label["password"] or (name[:3] != "log" and found["value"].islower())) and (
            _look(found["value"]) > _Look.WORD - bool(is_quoted)
        ):
            return _span(found)
    found = _BEFORE.search(text, max(0, label.start() - 150), label.start())
    is_clear = (
        label["password"]
        and found
        and ((text[0].islower() and not found.start()) or found["value"][0] == '"')
    )
    least = _Look.WORD if is_clear else _Look.MIXED + bool(is_vague)
    return _span(found) if found and _look(found["value"]) >= least else None


def _is_prose(text: str, label: re.Match[str], found: re.Match[str]) -> bool:
    """Whether what reads like an assignment is a sentence, a table of fields or a placeholder."""
    sign = found["sign"].strip("\"'`* \t")
    if sign[0].isalpha():  # "if the password is temporary"
        before = text[max(0, label.start() - 30) : label.start()]
        return bool(found["about"] or _CONDITION.search(before))
    if sign[0] == ">":
        return not text.startswith("</", found.end())
    return sign[0] == "|" or sign[:2] == "=\n" or bool(_VERB.search(found["about"]))


def _span(found: re.Match[str]) -> tuple[int, int]:
    return found.start("value"), found.start("value") + len(found["value"].rstrip(".,;)"))


def _look(value: str) -> _Look:
    value = value.strip("\"'`*.,;:?()")
    if len(value) < 4 or value.lower() in STOP_WORDS or _NOT_A_VALUE.fullmatch(value):
        return _Look.ORDINARY
    runs = [run for run in re.findall(r"[^\W_]+", value) if not _STANDARD.fullmatch(run)]
    if _PLACEHOLDER.search(value) or not runs:
        return _Look.ORDINARY
    if len(value) < 6 or " " in value:
        return _Look.WORD
    changes = sum(len(re.findall(r"(?<=\d)[^\W\d]|(?<=[^\W\d])\d", run)) for run in runs)
    has_sign = bool(re.search(r"\w[!#$%^&*~@]+\w|\d[!#$%^&*~@]", value))
    if (changes + 2 * has_sign >= 3 and len(value) >= 8) or looks_random(value):
        return _Look.RANDOM
    return _Look.MIXED if changes or has_sign or value.isdigit() else _Look.WORD


def _scrub_candidate(found: re.Match[str]) -> str:
    text, (start, end) = found.string, _span(found)
    value, before = text[start:end], text[max(0, start - _NEAR) : start]
    if not (shape := _shape(value)) or _AN_ID.search(before):
        return found[0]
    # With no label, a string in one case or in hexadecimal is more often an id than a key.
    is_mixed = re.fullmatch(r"[\w+=-]{20,}", value) and any(
        map(looks_random, re.findall(r"(?<![^\W_])(?=[^\W_]*[g-z])(?=[^\W_]*[G-Z])[^\W_]+", value))
    )
    if is_mixed or _LABELS_NEAR[shape].search(f"{before} {text[end : end + _NEAR]}"):
        return text[found.start() : start] + REMOVED + text[end : found.end()]
    return found[0]


def _shape(value: str) -> str:
    """Whether a word could be a "key", a "password" or a "pin"."""
    if value.isdigit():
        return "pin" if re.fullmatch(r"(?!(19|20)\d\d$)\d{4,8}", value) else ""
    if _look(value) < _Look.MIXED or re.search(r"\.[a-z]{2,}\b|%[23][\dA-F]|\d-\d\dT\d", value):
        return ""
    is_uuid = re.fullmatch(r"[\da-fA-F]{8}(-[\da-fA-F]{4}){4}[\da-fA-F]{8}", value)
    if (
        is_uuid
        or looks_random(value)
        or (len(value) >= 12 and _short_parts(value) >= 4 and value.isalnum())
    ):
        return "key"
    has_sign = re.search(r"[a-z].*[!#$%^&*~@]|[!#$%^&*~@]\w*[a-z][A-Z\d]", value)
    is_word_and_number = re.fullmatch(
        r"[A-Za-z][a-z]{3,}(?:\d\d+|[-_.]\d+[a-zA-Z])[a-zA-Z]?", value
    )
    return "password" if has_sign or is_word_and_number else ""


def _scrub_url_in_text(found: re.Match[str]) -> str:
    url = found[0].rstrip(".,;:!)]'*")
    # A Markdown link may run two URLs together: [https://a](https://b)
    return "](".join(map(scrub_url, url.split("]("))) + found[0][len(url) :]
