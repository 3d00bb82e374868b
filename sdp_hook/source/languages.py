"""Which language a path is written in, and how that language spells comments and strings."""

from dataclasses import dataclass
from functools import cache

from pygments.lexers import get_all_lexers

# Every pattern ends at the end of the line or text when left unclosed, so matching is linear.
_SLASHES = rb"//[^\n]*+"
_BLOCK = rb"/\*.*?(?:\*/|\Z)"
_HASH = rb"#[^\n]*+"
_DASHES = rb"--[^\n]*+"
_PERCENT = rb"%[^\n]*+"
_DOUBLE = rb'"(?:[^"\\\n]++|\\.)*+"?'
_SINGLE = rb"'(?:[^'\\\n]++|\\.)*+'?"
_LONG_DOUBLE = rb'"(?:[^"\\]++|\\.)*+"?'
_CHARACTER = rb"'(?:\\.[^'\n]{0,8}|[^'\\\n]|[\x80-\xff]{2,4})'"
_TRIPLE = rb'""".*?(?:"""|\Z)'
_TRIPLE_SINGLE = rb"'''.*?(?:'''|\Z)"
_TEMPLATE = rb"`(?:[^`\\]++|\\.)*+`?"
# A slash opens a regular expression only where a value is due. Unclosed, it is just a slash, so
# the search is bounded.
_REGEX = (
    rb"/(?:(?<=[(\[,=:!]/)|(?<=[,=:&|?] /)|(?<==> /)|(?<=return /))"
    rb"(?=[^\n]{1,200}?/)(?:[^/\\\[\n]|\\[^\n]|\[(?:[^\]\\\n]|\\[^\n]){0,60}+\]){1,200}+/"
)
_RAW_CPP = (rb'R"\(.*?(?:\)"|\Z)', rb'R"\w{1,16}\(.*?(?:\)\w{1,16}"|\Z)')
_RAW_RUST = (rb'r"[^"]*+"?', rb'r#++".*?(?:"#|\Z)')


@dataclass(frozen=True, eq=False)
class Syntax:
    comments: tuple[bytes, ...]
    strings: tuple[bytes, ...]
    line_comment: bytes
    raw_strings: tuple[bytes, ...] = ()  # those that start with a letter


@dataclass(frozen=True)
class Language:
    name: str  # Pygments' alias
    syntax: Syntax


_C = Syntax((_SLASHES, _BLOCK), (_TRIPLE, _DOUBLE, _CHARACTER), rb"//")
_CPP = Syntax(_C.comments, (_DOUBLE, _CHARACTER), rb"//", _RAW_CPP)
_CSHARP = Syntax(_C.comments, (rb'@\$?"(?:[^"]++|"")*+"?', *_C.strings), rb"//")
_GO = Syntax((_SLASHES, _BLOCK), (_DOUBLE, _CHARACTER, rb"`[^`]*+`?"), rb"//")
_RUST = Syntax((_SLASHES, _BLOCK), (_LONG_DOUBLE, _CHARACTER), rb"//", _RAW_RUST)
_SCRIPT = Syntax((_SLASHES, _BLOCK), (_TRIPLE, _DOUBLE, _SINGLE, _TEMPLATE, _REGEX), rb"//")
_MARKUP = Syntax((*_SCRIPT.comments, rb"<!--.*?(?:-->|\Z)"), _SCRIPT.strings, rb"//|<!--")
_PHP = Syntax((_SLASHES, _BLOCK, rb"#(?!\[)[^\n]*+"), (_DOUBLE, _SINGLE), rb"//|#(?!\[)")
# A triple-quoted string is nearly always documentation.
_PYTHON = Syntax((_HASH, _TRIPLE, _TRIPLE_SINGLE), (_DOUBLE, _SINGLE), rb"#|\"\"\"|'''")
_RUBY = Syntax((_HASH, rb"=begin\b.*?(?:\n=end|\Z)"), (_DOUBLE, _SINGLE), rb"#")
_PERL = Syntax((rb"(?<![^\s;])#[^\n]*+",), (_DOUBLE, _SINGLE), rb"#")
_SHELL = Syntax(_PERL.comments, (_DOUBLE, rb"'[^'\n]*+'?", rb"\\['\"]"), rb"#")
_JULIA = Syntax((rb"#=.*?(?:=#|\Z)", _HASH, _TRIPLE), (_DOUBLE, _CHARACTER), rb"#")
_LUA = Syntax((rb"--\[\[.*?(?:\]\]|\Z)", _DASHES), (_DOUBLE, _SINGLE), rb"--")
_HASKELL = Syntax((rb"\{-.*?(?:-\}|\Z)", _DASHES), (_DOUBLE, _CHARACTER), rb"--")
_ML = Syntax((rb"\(\*(?!\)).*?(?:\*\)|\Z)", _SLASHES), (_DOUBLE, _CHARACTER), rb"//|\(\*")
_ERLANG = Syntax((_PERCENT,), (_DOUBLE, _SINGLE), rb"%")
_LISP = Syntax((rb";[^\n]*+",), (_LONG_DOUBLE,), rb";")
_FORTRAN = Syntax((rb"![^\n]*+",), (_DOUBLE, _SINGLE), rb"!")

_FAMILIES = {
    _C: "c objective-c java kotlin swift scala zig d",
    _CPP: "cpp objective-c++ cuda",
    _CSHARP: "csharp",
    _GO: "go",
    _RUST: "rust",
    _SCRIPT: "javascript jsx typescript tsx dart groovy solidity",
    _MARKUP: "vue",
    _PHP: "php",
    _PYTHON: "python cython elixir nimrod gdscript",
    _RUBY: "ruby crystal splus",
    _PERL: "perl fish powershell tcl",
    _SHELL: "bash",
    _JULIA: "julia",
    _LUA: "lua",
    _HASKELL: "haskell elm",
    _ML: "ocaml fsharp",
    _ERLANG: "erlang",
    _LISP: "clojure clojurescript emacs-lisp",
    _FORTRAN: "fortran",
}
# Where Pygments has no entry, or gives the suffix to several languages.
_SETTLED = {
    "h": "cpp",
    "c": "c",
    "hh": "cpp",
    "m": "objective-c",
    "mts": "typescript",
    "cts": "typescript",
    "cjs": "javascript",
    "svelte": "vue",
}
# Suffixes that Pygments lists, but that mostly hold data, build rules or other languages.
_AMBIGUOUS = frozenset(
    {"s", "t", "inc", "sc", "tac", "cp", "idc", "di", "rvt", "gradle", "eclass", "eex", "leex"}
)


@cache
def _languages() -> dict[str, Language]:
    by_name = {
        name: Language(name, syntax)
        for syntax, names in _FAMILIES.items()
        for name in names.split()
    }
    by_suffix = {
        pattern[2:].lower(): by_name[alias]
        for _, aliases, patterns, _ in get_all_lexers(plugins=False)
        for alias in aliases
        if alias in by_name
        for pattern in patterns
        if pattern.startswith("*.") and pattern[2:].lower() not in _AMBIGUOUS
    }
    return by_suffix | {suffix: by_name[name] for suffix, name in _SETTLED.items()}


def language_of(path: str) -> Language | None:
    """The language that the path's suffix names, in any case; None if it is not source code."""
    _, dot, suffix = path.rpartition(".")
    return _languages().get(suffix.lower()) if dot else None


def require_language(path: str) -> Language:
    """For a path that is known to count."""
    return _languages()[path.rpartition(".")[2].lower()]
