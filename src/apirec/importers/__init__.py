"""Building a catalog from the files that teams already have.

walk       sources to files               merging    entries to groups, one for each record
identity   which source each one is       ids        groups to ids that last
reading    files to entries, by format    linking    names to APIs, or to placeholders
tidy       bounded, secret-free text      edits      hand edits onto the new records
refresh    entries into the ledger        assembly   all of the right-hand column, in order
"""

from apirec.importers.report import Report
from apirec.importers.run import import_sources, read_sources
from apirec.importers.source import TableOptions

__all__ = ["Report", "TableOptions", "import_sources", "read_sources"]
