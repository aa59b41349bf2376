"""Splitting plain text or Markdown into sentences, without what is not prose."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

type Block = Literal["paragraph", "heading", "item"]

MAX_WORDS = 64
"""A longer sentence is cut, so that it fits the encoder."""

# Chinese and Japanese have no spaces: a word ends where the script changes, or at "and" or "of".
_CONJUNCTIONS = "\u548c\u4e0e\u53ca\u5e76\u6216\u7684"
_WORD_OR_SIGN = re.compile(
    rf"[\u3040-\u309f]+|[\u30a0-\u30ff]+|[{_CONJUNCTIONS}]|(?:(?![{_CONJUNCTIONS}])[\u4e00-\u9fff])+"
    r"|(?:[^\W\u3040-\u30ff\u4e00-\u9fff]|[\u0900-\u0963\u0970-\u0e4e]|\b&\b)+|\S"
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b\d\.)\s+|(?<=[\u3002\uff01\uff1f])|\s[\u2022\u25aa]"
)
_MARKUP = re.compile(r"[\n<\[*`]|^\s*(?:[#>+-]|\d+[.)])|~~|__|://")
_NOT_PROSE = re.compile(r"<!--.{0,2000}?-->|<[^<>]{1,2000}>|\bhttps?://\S+", re.DOTALL)
_BULLET = re.compile(r"^\s*(?:\[[ xX]?\]|[^\w\s\"'(\[.$]+(?=\s)|[\u2022\u25aa\u25cf])\s*")
_JIRA_HEADING = re.compile(r"^h[1-6]\. ", re.MULTILINE)
_WRAPPED = 60  # a line this long was broken by an editor; a shorter one ends where its writer chose
_LEAD_WORDS = 8


class Sentence(NamedTuple):
    text: str
    block: Block = "paragraph"
    lead: str = ""
    """The heading, or the line ending in a colon, that it stands under."""

    def words(self) -> list[re.Match[str]]:
        return list(_WORD_OR_SIGN.finditer(self.text))


def has_markup(text: str) -> bool:
    """Whether the text may be more than one plain paragraph."""
    return bool(_MARKUP.search(text))


def split_sentences(text: str) -> list[Sentence]:
    """The sentences, headings and list items, without images, code, addresses and HTML tags."""
    sentences = []
    heading = lead = ""
    listed = False
    plain: list[tuple[Block, str]] = [("paragraph", text)]
    for block, line in _lines(text) if has_markup(text) else plain:
        parts = [part for each in _SENTENCE_END.split(line) for part in _cut(each.strip())]
        if not parts:
            continue
        if block == "heading":
            heading = lead = ""
        elif listed and block == "paragraph":
            lead = heading
        listed = block == "item"
        opens_list = parts[-1].endswith(":") and len(parts[-1].split()) <= _LEAD_WORDS
        sentences += [Sentence(part, block, "" if opens_list else lead) for part in parts]
        if block == "heading":
            heading = lead = parts[-1]
        elif opens_list:
            lead = parts[-1]
    return sentences


def _cut(text: str) -> Iterator[str]:
    """The text in runs of at most `MAX_WORDS`, ending at commas where there are any."""
    words = Sentence(text).words()
    start = 0
    while start < len(words):
        end = min(start + MAX_WORDS, len(words))
        if end < len(words):
            commas = [i + 1 for i in range(start + MAX_WORDS // 2, end) if words[i][0] in ",;"]
            end = max(commas, default=end)
        if any(word[0][0].isalnum() for word in words[start:end]):
            yield text[words[start].start() : words[end - 1].end()]
        start = end


def _lines(text: str) -> Iterator[tuple[Block, str]]:
    depth = 0
    cells: list[str] = []
    previous = ""
    for token in _parser().parse(_JIRA_HEADING.sub("# ", text)):
        depth += token.nesting * token.type.startswith("list_item")
        if token.type == "html_block":
            for line in _NOT_PROSE.sub(" ", token.content).splitlines():
                yield "paragraph", " ".join(line.split())
        elif token.type == "tr_close":
            yield "item", ": ".join(cells)
            cells = []
        elif token.type == "inline" and previous in ("td_open", "th_open"):
            cells += [line for line, _ in _inline_lines(token) if line]
        elif token.type == "inline":
            for line, bold in _inline_lines(token):
                bare = _BULLET.sub("", line)
                if previous == "heading_open" or (bold and not depth):
                    yield "heading", bare
                else:
                    yield "item" if depth or bare != line else "paragraph", bare
        previous = token.type


def _inline_lines(inline: Token) -> Iterator[tuple[str, bool]]:
    """Each line of a paragraph, and whether all of it is bold."""
    lines: list[list[tuple[str, bool]]] = [[]]
    bold = struck = length = 0
    for token in inline.children or ():
        bold += token.nesting * (token.tag == "strong")
        struck += token.nesting * (token.tag == "s")
        if token.type in ("text", "code_inline") and token.content and not struck:
            lower = token.content[0].islower()
            if not lines[-1] and len(lines) > 1 and length >= _WRAPPED and lower:
                lines.pop()
                lines[-1].append((" ", True))
            length = len(token.content) + length * bool(lines[-1] and lines[-1][-1] != (" ", True))
            lines[-1].append((token.content, bool(bold)))
        elif token.type in ("softbreak", "hardbreak"):
            lines.append([])
    for parts in lines:
        line = _NOT_PROSE.sub(" ", "".join(part for part, _ in parts))
        yield " ".join(line.split()), all(bold or part.strip() in ":" for part, bold in parts)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Indented text is a pasted list more often than it is code.
    return MarkdownIt().enable(["table", "strikethrough"]).disable("code")
