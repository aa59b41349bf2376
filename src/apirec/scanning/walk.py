"""The files of a repository that are its own product: not ignored, vendored, tests or docs."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from apirec.scanning.ignores import NAMES, Ignores
from apirec.scanning.report import Unreadable

MAX_FILE_BYTES = 2 * 2**20
MAX_DEPTH = 100

_NEVER = re.compile(
    r"node_modules|bower_components|jspm_packages|site-packages|__\w+__|vendor(?:ed)?|pods|carthage|"
    r"(?:third|3rd)[-_]?party|(?:.*[-_.])?tests?|(?-i:.+Tests?)|test[-_]?(?:data|utils|helpers)|"
    r"specs?|e2e|cypress|playwright|fixtures?|mocks?|cassettes|stor(?:y|ybook)|locales?|langs?|i18n|l10n|translations|"
    r"fastlane|\.(?!do$|ebextensions|platform|k8s|kube|helm|deploy|docker|aws|server|client).*",
    re.IGNORECASE,
)
# Within source code these are ordinary names, such as the route app/docs.
_OUTSIDE_SOURCE = re.compile(
    r"docs?|documentation|examples?|samples?|demos?|benchmarks?|coverage|ci|"
    r"build|_build|dist|out|target|obj|deps|tmp|release",
    re.IGNORECASE,
)
# A subfolder with one of these is a virtual environment, a cache or a documentation site.
_MARKERS = frozenset(
    ["pyvenv.cfg", "CACHEDIR.TAG", "mkdocs.yml", "_config.yml", "hugo.toml", "hugo.yaml"]
    + [f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs")]
)
_SOURCE = re.compile(r"(?:^|/)(?:src|app|lib|internal|pkg|Sources)/")
_JVM_PACKAGE = re.compile(r"(?:^|/)src/\w+/(?:java|kotlin|scala)/")
_COPIED_LIBRARIES = re.compile(r"(?:^|/)(?:wwwroot|static|public|assets)/(?:\w+/)?libs?$")
_TEST_OR_BUNDLE = re.compile(
    r"^test_|^(?:conftest|tests|fixtures?|mocks?)\.\w+$|[._-](?:test|spec|stories|story|mocks?|cy|e2e|min|bundle)\."
    r"|[a-z\d]Tests?\.\w+$|\.d\.ts$|[.-]lock\.|^npm-shrinkwrap"
)
_CI_FILE = re.compile(
    r"^\.(?!env)|^(?:azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild|buildspec|codemagic|"
    r"bitrise|codecov|crowdin|renovate|mkdocs|sonar-project|dangerfile)\b",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"(?:^|/)(?:scripts?|tools?|bin|hack|tasks?)/|\.(?:sh|bash|ps1)$")
_CHORE = re.compile(
    r"(?<![a-z])(?:release|deploy|publish|changelog|install|setup|build|bump|lint|ci|"
    r"contributors|sponsors|seed)(?![a-z])",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|dist|defaults)(?:$|[._-])", re.I)
_DOTENV = re.compile(r"(?:^|[._-])(?:dot)?env(?:rc)?(?:$|[._-])|^\.dev\.vars", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"^(?:secrets?|credentials?)\.(?:\w+\.)?(?:ya?ml|json|toml|properties|ini|xml)$|"
    r"^\.env|^local\.(?:properties|settings\.json)$",
    re.IGNORECASE,
)


class File(NamedTuple):
    path: str
    """From the repository's root, with forward slashes."""
    name: str
    location: str
    siblings: frozenset[str]

    @property
    def is_example_env(self) -> bool:
        return bool(_EXAMPLE.search(self.name) and _DOTENV.search(self.name))


def walk(
    root: Path,
    wanted: Callable[[File], bool],
    unreadable: Callable[[str, Unreadable], None],
    also: re.Pattern[str] | None = None,
) -> Iterator[File]:
    """The wanted files in order of name, each folder's before those of its subfolders.

    Args:
        root: The repository.
        wanted: Whether a file is of a kind that the caller reads.
        unreadable: Is told of each folder or ignore file that cannot be read.
        also: Matches the names of folders to enter although they usually hold no product code.
    """
    pending = [(str(root), "", Ignores())]
    while pending:
        location, prefix, ignores = pending.pop()
        try:
            files, folders = _list(location, prefix)
        except Unreadable as error:
            unreadable(prefix or ".", error)
            continue
        names = frozenset(files)
        if prefix and not names.isdisjoint(_MARKERS):
            continue
        for name in filter(names.__contains__, NAMES):
            try:
                lines = read(f"{location}/{name}").decode(errors="replace").splitlines()
                ignores = ignores.within(prefix, lines)
            except Unreadable as error:
                unreadable(prefix + name, error)
        for name in files:
            file = File(prefix + name, name, f"{location}/{name}", names)
            if not (wanted(file) and _is_product(file)):
                continue
            # Many projects ignore `.env*`, and commit their example all the same.
            if file.is_example_env or not ignores.match(file.path):
                yield file
        for name in reversed(folders):
            skipped = _is_skipped(prefix, name) and not (also and also.fullmatch(name))
            if not skipped and not ignores.match(prefix + name, is_folder=True):
                pending.append((f"{location}/{name}", f"{prefix}{name}/", ignores))


def read(location: str) -> bytes:
    """A file's content as UTF-8, which Windows tools may have saved as UTF-16."""
    try:
        with open(location, "rb", buffering=0) as stream:  # noqa: PTH123 (a Path is slower)
            if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                raise Unreadable(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
            data = stream.readall()
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from error
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(b"\xef\xbb\xbf")


def _list(location: str, prefix: str) -> tuple[list[str], list[str]]:
    """The names of a folder's plain files and of its subfolders. A link is neither."""
    if prefix.count("/") > MAX_DEPTH:
        raise Unreadable(f"deeper than the limit of {MAX_DEPTH} folders")
    files, folders = [], []
    try:
        with os.scandir(location) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False) and not entry.is_junction():
                    folders.append(entry.name)
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from error
    return sorted(files), sorted(folders)


def _is_skipped(parent: str, name: str) -> bool:
    if _JVM_PACKAGE.search(parent):
        return False
    if _NEVER.fullmatch(name) or _COPIED_LIBRARIES.search(parent + name):
        return True
    return bool(_OUTSIDE_SOURCE.fullmatch(name)) and not _SOURCE.search(parent)


def _is_product(file: File) -> bool:
    if file.is_example_env:
        return True
    if _TEST_OR_BUNDLE.search(file.name) or _CI_FILE.match(file.name):
        return False
    if _CREDENTIALS.match(file.name) and not _EXAMPLE.search(file.name):
        return False
    return not (_CHORE.search(file.name) and _SCRIPT.search(file.path))
