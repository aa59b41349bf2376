"""What a model adds to a repository's scan."""

from apirec.engine import Engine
from apirec.scanning.report import Scan
from apirec.tasks.show import replacements


def add_substitutes(engine: Engine, scan: Scan) -> Scan:
    """Say what can replace each deprecated API in use."""
    for use in scan.uses:
        if use.deprecated:
            api = engine.catalog.apis[engine.catalog.api_index[use.id]]
            use.substitutes.extend(replacements(engine, api))
    return scan
