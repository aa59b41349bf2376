import itertools

import pytest

from apirec import Catalog
from apirec.scanning.scanner import Scanner


@pytest.fixture(scope="session")
def starter_catalog():
    return Catalog.load("starter")


@pytest.fixture(scope="session")
def scanner(starter_catalog):
    return Scanner(starter_catalog.apis)


@pytest.fixture
def repository(tmp_path):
    """Write files, by path, into a new folder or the given one."""
    numbers = itertools.count()

    def write(files, folder=None):
        root = tmp_path / (folder or f"repository-{next(numbers)}")
        root.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write


@pytest.fixture
def found(scanner, repository):
    """The line of the first evidence of each API that these files use."""

    def scan(files):
        return {use.id: use.evidence[0].line for use in scanner.scan(repository(files)).uses}

    return scan
