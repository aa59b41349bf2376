"""Which files are code or configuration, and their text without comments."""

import re
from typing import NamedTuple

# A string is matched first, so that a comment's mark inside it starts nothing. One that is not
# closed ends with its line, which bounds the harm of an apostrophe in prose.
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|(?<!\w)'(?:[^'\\\n]++|\\.)*+'?"""
_TRIPLE = r'''"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)'''
_TEMPLATE = r"`(?:[^`\\]++|\\.)*+`?"
_SLASHES = r"(?<![:=\\\"'(])//.*|(?<![\w\\/*])/\*(?s:.*?)(?:\*/|\Z)"
_HASH = r"(?<![^\s;)\]}\"'])#(?!\{).*"
_MARKUP = "|".join(
    rf"{re.escape(start)}(?s:.*?)(?:{end}|\Z)"
    for start, end in [
        ("<!--", "-->"),
        ("{#", r"#\}|\n"),
        ("<%#", "%>"),
        ("@*", r"\*@"),
        ("{{--", "--"),
    ]
)
_DOCSTRING = (
    rf"^[ \t]*(?:[rR]|@(?:module|type)?doc +(?:~[sS])?)?(?:{_TRIPLE})|^=begin(?s:.*?)(?:^=end|\Z)"
)


class Syntax(NamedTuple):
    tokens: re.Pattern[str]
    is_code: bool

    def without_comments(self, text: str) -> str:
        """The text with each comment cut out, less its line ends."""
        return self.tokens.sub(_kept, text)


def _kept(token: re.Match[str]) -> str:
    return token["string"] or "\n" * token[0].count("\n")


def _syntax(comment: str, string: str = _STRING, is_code: bool = True) -> Syntax:
    return Syntax(re.compile(rf"{comment}|(?P<string>{string})", re.MULTILINE), is_code)


C_LIKE = _syntax(_SLASHES, f"{_TRIPLE}|{_STRING}|{_TEMPLATE}")
SCRIPT = _syntax(f"{_DOCSTRING}|{_HASH}", f"{_TRIPLE}|{_STRING}")
SETTINGS = _syntax(rf"{_HASH}|^[ \t]*[;!].*", is_code=False)
_SUFFIXES = {
    C_LIKE: "js jsx mjs cjs ts tsx mts cts go java kt kts scala groovy gradle cs fs rs dart swift "
    "m mm c cc cpp h hpp css scss less",
    SCRIPT: "py rb rake ex exs sh bash ps1 pl r cr",
    SETTINGS: "yaml yml toml ini cfg conf properties dockerfile",
    _syntax(f"{_SLASHES}|{_HASH}"): "php",
    _syntax(f"{_MARKUP}|{_SLASHES}"): "html htm vue svelte astro erb haml slim ejs pug hbs liquid "
    "njk twig jinja jinja2 j2 eex heex cshtml razor jsp gohtml",
    _syntax(_MARKUP, "(?!)", is_code=False): "xml config plist",
    _syntax(f"{_SLASHES}|{_HASH}", is_code=False): "json jsonc json5 tf bicep xcconfig",
}
_BY_SUFFIX = {suffix: syntax for syntax, listed in _SUFFIXES.items() for suffix in listed.split()}
_TEMPLATE_SUFFIXES = ("j2", "jinja", "jinja2", "erb", "eex")
_EXAMPLE_SUFFIX = re.compile(r"[.-](?:example|sample|template|tmpl|dist)$")


def syntax_of(name: str) -> Syntax | None:
    """The syntax of a file with this name, or None if it is neither code nor configuration."""
    name = name.lower()
    stem, _, suffix = name.rpartition(".")
    if suffix in _TEMPLATE_SUFFIXES and syntax_of(stem) is SETTINGS:  # such as app.ini.j2
        return SETTINGS
    if syntax := _BY_SUFFIX.get(suffix):
        return syntax
    if name.startswith(("dockerfile", "containerfile", "procfile")):
        return SETTINGS
    return syntax_of(plain) if (plain := _EXAMPLE_SUFFIX.sub("", name)) != name else None
