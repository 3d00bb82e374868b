"""Which files count: source code that the team writes and ships."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum

from sdp_hook.errors import SdpError
from sdp_hook.source.languages import language_of

LARGEST_FILE = 2 * 2**20  # bytes
LONGEST_MEAN_LINE = 300  # bytes; above this a file is minified or holds data

_TEST_FOLDERS = (
    r"_*tests?_*|testing|specs?|testdata|test[-_]?(?:data|suites?|utils?|cases?|helpers?|fixtures)"
    r"|_*fixtures?_*|_*mocks?_*|__snapshots__|e2e|cypress|testsuite[-_][\w-]+"
    r"|[\w.-]+[-_.]tests?|(?:unit|integration|android|common|jvm|functional)tests?"
)
_OTHER_FOLDERS = (
    r"_?vendor(?:ed|s)?|third[-_]?party|3rd[-_]?party|node_modules|bower_components|site-packages"
    r"|deps|pods|godeps|dist|_*generated_*|\.yarn|\.?venv|docs?|documentation|_?examples"
    r"|single[-_]?(?:include|header)|amalgamat(?:ed|ion)|samples|demos?|playgrounds?|benches|benchmarks?"
)
_TEST_FOLDER = re.compile(_TEST_FOLDERS, re.I).fullmatch
_OTHER_FOLDER = re.compile(_OTHER_FOLDERS, re.I).fullmatch
# Below these, folders spell a package's name, such as com/example/demo.
_PACKAGE_ROOT = re.compile(r"(?:^|/)(?:src/main|(?:src|java)/(?:com|org|net|io))/").search
_TEST_NAME = re.compile(
    r"^(?:tests?[-_].*|tests?|conftest|testing|t\d{4}-.*)\.\w+$"
    r"|[-_.](?:unit)?(?:tests?|spec|test-d|stories|cy)\.\w+$"
    r"|[a-z0-9](?:Tests?|TestCase|IT)\.\w+$|Spec\.(?:scala|groovy|kt|swift)$"
).search
_GENERATED_NAME = re.compile(
    r"[.-](?:min|bundle)\.\w+$|_pb2(?:_grpc)?\.pyi?$|[._]pb(?:\.gw)?\.\w+$|^zz_generated|^\.pnp\."
    r"|[._](?:generated|gen|designer|freezed)\.\w+$|\.g\.(?:dart|cs)$"
    r"|\.gradle\.kts$",
    re.I,
).search
# A comment that says so of the file itself, and not of something that the file deals with.
_GENERATED_HEADER = re.compile(
    rb"^[ \t]*[#/*;<!%\"-][^\n]{0,80}?(?:@generated\b|<auto-?generated"
    rb"|\bthis (?:source |header )?(?:file|code|module) (?:is |was |has been )"
    rb"(?:an? )?(?:auto(?:matically)?[- ]?|machine[- ])?generated\b"
    rb"|do not (?:edit|modify)(?: this file| by hand| manually|[.! */]*\r?$))"
    rb"|^(?:\xef\xbb\xbf| {0,3})[#/*;%\"!-][#/*;%\"! \t-]*"
    rb"(?:(?:code |file )?auto(?:matically)?[- ]?generated"
    rb"|(?:code|file) generated\b|(?-i:Generated|GENERATED) (?:automatically )?by\b"
    rb"|a bison parser)",
    re.I | re.M,
).search
_LINGUIST = ("linguist-generated", "linguist-vendored", "linguist-documentation")


class Role(Enum):
    PRODUCT = "product"
    TEST = "test"
    OTHER = "other"


def looks_machine_made(text: bytes) -> bool:
    """Generated, minified, binary or too large, judged from a file's content."""
    if len(text) > LARGEST_FILE or b"\0" in text[:8000]:
        return True
    if len(text) > 1000 and len(text) > LONGEST_MEAN_LINE * (text.count(b"\n") + 1):
        return True
    head = text[:2500]
    hinted = any(map(head.lower().__contains__, (b"generated", b"do not edit", b"bison")))
    return hinted and bool(_GENERATED_HEADER(head))


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Match paths against patterns written as in .gitignore."""
    if not patterns:
        return lambda _path: False
    from pathspec import GitIgnoreSpec  # few repositories need it, and a push is waiting

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise SdpError(
            f"a path pattern in {list(patterns)} is malformed ({error}): write it as in .gitignore"
        ) from error


class Selection:
    """Gives each path its role. `attributes_in` reads a folder's .gitattributes, or gives b""."""

    def __init__(
        self,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        attributes_in: Callable[[str], bytes] = lambda _folder: b"",
    ) -> None:
        self._brings_back = bool(include)
        self.is_included = matcher(include)
        self._is_excluded = matcher(exclude)
        self._attributes_in = attributes_in
        self._rules: dict[str, list[tuple[str, str, Callable[[str], bool], bool]]] = {}
        self._roles: dict[str, Role] = {}

    def counts(self, path: str) -> bool:
        return self.role(path) is Role.PRODUCT

    def role(self, path: str) -> Role:
        if (role := self._roles.get(path)) is None:
            role = self._roles[path] = self._decide(path)
        return role

    def skippable_folders(self, paths: Iterable[str]) -> set[str]:
        """Folders on these paths under which nothing can count, so git need not diff them."""
        if self._brings_back:
            return set()
        folders = {path.rpartition("/")[0] for path in paths}
        return {found[0] for folder in folders if (found := _special_folder(folder))}

    def _decide(self, path: str) -> Role:
        if language_of(path) is None or self._is_excluded(path):
            return Role.OTHER
        if self.is_included(path):
            return Role.PRODUCT
        folder, _, name = path.rpartition("/")
        if special := _special_folder(folder):
            return special[1]
        if _TEST_NAME(name):
            return Role.TEST
        if _GENERATED_NAME(name) or self._marked_by_linguist(folder, path):
            return Role.OTHER
        return Role.PRODUCT

    def _marked_by_linguist(self, folder: str, path: str) -> bool:
        marks = {
            attribute: value
            for base, attribute, matches, value in self._rules_for(folder)
            if matches(path[len(base) :])
        }
        return any(marks.values())

    def _rules_for(self, folder: str) -> list[tuple[str, str, Callable[[str], bool], bool]]:
        if folder not in self._rules:
            rules = list(self._rules_for(folder.rpartition("/")[0])) if folder else []
            text = self._attributes_in(folder).decode("utf-8-sig", "surrogateescape")
            for pattern, *words in filter(None, map(str.split, text.splitlines())):
                for word in words:
                    attribute, _, value = word.lstrip("-!").partition("=")
                    if attribute in _LINGUIST and pattern[0] not in "#![":
                        is_set = word[0] not in "-!" and value != "false"
                        with suppress(SdpError):  # git ignores a malformed pattern too
                            matches = matcher([pattern])
                            rules.append((folder and f"{folder}/", attribute, matches, is_set))
            self._rules[folder] = rules
        return self._rules[folder]


def _special_folder(folder: str) -> tuple[str, Role] | None:
    """The outermost part of a folder's path that marks tests or code that is not the product."""
    package = _PACKAGE_ROOT(f"{folder}/")
    names = (folder[: package.start()] if package else folder).split("/")
    for depth, name in enumerate(names):
        if _TEST_FOLDER(name) or (depth == 0 and name == "t"):
            return "/".join(names[: depth + 1]), Role.TEST
        if _OTHER_FOLDER(name) or (depth == 0 and name in ("example", "external", "extern")):
            return "/".join(names[: depth + 1]), Role.OTHER
    return None
