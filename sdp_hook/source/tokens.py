"""The one tokeniser: a regular expression per syntax, run over many texts at a time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sdp_hook.source.languages import Language, Syntax

LAYOUT, COMMENT, WORD, BRANCH, NUMBER, STRING, SYMBOL = range(7)

_WORD = rb"[\w$\x80-\xff]++"
_OPERATOR = rb"&&|\|\||[-+*/%&|^<>=!:]=|->|=>|::|\+\+|--"
# McCabe's decision points, in the spellings of all the languages.
_BRANCHES = frozenset(
    b"if elif elsif elseif unless for foreach while until case when catch except rescue guard"
    b" && || and or".split()
)
_BOM = b"\xef\xbb\xbf"
_MOST_REMEMBERED = 300_000

Source = tuple[bytes, Language]


@dataclass(frozen=True)
class Tokens:
    """The code tokens of `count` texts, end to end. Comments and layout are gone."""

    count: int
    texts: NDArray[np.int64]  # which text each token is from
    hashes: NDArray[np.uint32]
    kinds: NDArray[np.uint8]
    lines: NDArray[np.int64]  # from 1 in each text
    comment_lines: NDArray[np.int64]  # per text


class _Lexicon(dict[bytes, int]):
    """Spelling to hash, kind and line breaks, packed in one integer so that numpy can read it."""

    def __init__(self, syntax: Syntax) -> None:
        comment, string = b"|".join(syntax.comments), b"|".join(syntax.strings)
        # Words come first for speed; a raw string's `r"` must still win over the word `r`.
        common = [*syntax.raw_strings, _WORD, rb"[\n(),.\]}]"]
        token = b"|".join([*common, comment, string, _OPERATOR, rb"\S"])
        self.split = re.compile(rb"[^\S\n]*+(" + token + rb"|\Z)", re.S).findall
        self._is_comment = re.compile(comment, re.S).match
        self._is_word = re.compile(_WORD).fullmatch

    def __missing__(self, spelling: bytes) -> int:
        if self._is_word(spelling):
            kind = NUMBER if spelling[:1].isdigit() else WORD
        elif not spelling.strip():
            kind = LAYOUT
        elif self._is_comment(spelling):
            return spelling.count(b"\n") << 36 | COMMENT << 32
        else:
            kind = STRING if len(spelling) > 2 or spelling[:1] in b"\"'`" else SYMBOL
        if spelling in _BRANCHES:
            kind = BRANCH
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        packed = self[spelling] = spelling.count(b"\n") << 36 | kind << 32 | crc32(spelling)
        return packed


_lexicon = cache(_Lexicon)


def split(text: bytes, language: Language) -> list[bytes]:
    """Every token as it is spelt, comments and line breaks included, then an empty one."""
    return _lexicon(language.syntax).split(text.removeprefix(_BOM).replace(b"\r\n", b"\n"))


def code_spellings(text: bytes, language: Language) -> list[bytes]:
    """The spelling of each token that `tokenise` keeps."""
    lexicon = _lexicon(language.syntax)
    return [token for token in split(text, language) if lexicon[token] >> 32 & 15 > COMMENT]


def tokenise(sources: Iterable[Source]) -> Tokens:
    packed_list: list[int] = []
    ends = []
    for text, language in sources:
        packed_list += map(_lexicon(language.syntax).__getitem__, split(text, language))
        ends.append(len(packed_list))
    packed = np.fromiter(packed_list, np.int64, len(packed_list))
    sizes = np.diff(np.array([0, *ends]))
    texts = np.repeat(np.arange(len(ends)), sizes)
    kinds = (packed >> 32 & 15).astype(np.uint8)
    breaks = packed >> 36
    before = np.cumsum(breaks) - breaks
    first_lines = before[np.cumsum(sizes) - sizes]
    comments = np.flatnonzero(kinds == COMMENT)
    comment_lines = np.bincount(texts[comments], breaks[comments] + 1, len(ends))
    code = np.flatnonzero(kinds > COMMENT)
    return Tokens(
        count=len(ends),
        texts=texts[code],
        hashes=packed[code].astype(np.uint32),
        kinds=kinds[code],
        lines=before[code] - first_lines[texts[code]] + 1,
        comment_lines=comment_lines.astype(np.int64),
    )
