"""What a repository's README says that it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from apirec.scanning import walk
from apirec.scanning.report import Unreadable
from apirec.text.secrets import scrub

MAX_LENGTH = 2000
_NAMES = ("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme")
_READ = 30_000
_SHORTEST = 4  # words in a paragraph that is more than a caption or a row of links
_ABOUT = re.compile(
    r"\W*(?:\w+ )?(?:about|overview|intro|description|features|what|highlights)", re.I
)
_HOW_TO = re.compile(
    r"install|set ?up|start|usage|develop|build|run|deploy|test|config|require|contribut|licen[sc]|"
    r"sponsor|support|contents",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_\u3040-\u9fff]+|[\u3040-\u9fff]{2}")  # some scripts have no spaces
_MARKUP = re.compile(r"<[^<>]*>|&\w+;|https?://\S+|^\.\. .*|^[=~^-]{3,}$", re.MULTILINE)


class Readme(NamedTuple):
    title: str = ""
    description: str = ""


def read(folder: Path) -> Readme:
    """What the README at the top of a folder says, or nothing."""
    with suppress(OSError, Unreadable):
        files = {each.name.lower(): each for each in folder.iterdir()}
        for name in _NAMES:
            if name in files and files[name].is_file(follow_symlinks=False):
                text = walk.read(str(files[name])).decode(errors="replace")
                tokens = MarkdownIt().enable("table").parse(text[:_READ])
                return Readme(next(_headings(tokens), "").strip(), _describe(tokens))
    return Readme()


def _headings(tokens: list[Token]) -> Iterator[str]:
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            yield _text(following)
        elif token.type == "html_block":
            yield from re.findall(r"<h[1-3]\b[^<>]*>([^<>]+)</h", token.content)


def _describe(tokens: list[Token]) -> str:
    """Its opening paragraphs and its sections on features, without code, badges or addresses."""
    kept: list[str] = []
    length = 0
    for paragraph in _paragraphs(tokens):
        kept.append(paragraph[: MAX_LENGTH - length])
        if (length := length + len(paragraph) + 1) >= MAX_LENGTH:
            break
    return "\n".join(map(scrub, kept))


def _paragraphs(tokens: list[Token]) -> Iterator[str]:
    wanted, titled, said, in_alert = True, False, False, False
    for opening, token in pairwise([Token("", "", 0), *tokens]):
        if token.type == "inline" and opening.type == "heading_open":
            is_first = not said and not (titled and _HOW_TO.search(_text(token)))
            wanted, titled = is_first or bool(_ABOUT.match(token.content)), True
        elif token.content.startswith("[!") and token.level > 1 and token.content[2:3] != "[":
            in_alert = True  # such as "> [!WARNING]", which is about the project's state
        elif token.type == "blockquote_close":
            in_alert = False
        elif (
            wanted
            and not in_alert
            and (token.type == "html_block" or opening.type == "paragraph_open")
        ):
            text = " ".join(_MARKUP.sub(" ", _text(token)).split())
            is_item = opening.level > 1
            if (
                text
                and (is_item or len(_WORD.findall(text)) >= _SHORTEST)
                and not _only_links(token)
            ):
                said = True
                yield f"- {text}" if is_item else text


def _text(token: Token) -> str:
    if token.children is None:
        return re.sub(r"(?s)<!--.*?(?:-->|\Z)|<a\b.*?(?:</a>|\Z)", " ", token.content)
    return "".join(
        each.content if each.type in ("text", "code_inline") else " " * each.type.endswith("break")
        for each in token.children
    )


def _only_links(token: Token) -> bool:
    children = token.children or []
    outside = (each.content for each in children if each.type == "text" and not each.level)
    return bool(children) and not any(re.search(r"\w", text) for text in outside)
