"""Whether two entries of one name are releases of one API, and which is the later."""

from apirec.importers.entries import Entry
from apirec.text.hosts import host_and_path, without_version


def may_be_one(a: Entry, b: Entry) -> bool:
    """One provider may give unrelated specs the same title and host."""
    if 2 * _shared(a, b) >= min(len(a.routes), len(b.routes)):
        return True
    paths = {without_version(host_and_path(each.fields.get("url", ""))[1]) for each in (a, b)}
    return len(paths) == 1 and _is_rewrite(a, b)


def supersedes(new: Entry, old: Entry) -> bool:
    """A later release replaces an earlier one; a later part of the same API does not."""
    if not (new.release and old.release and new.release > old.release):
        return False
    is_live = new.release.live > old.release.live
    return is_live or _is_rewrite(new, old) or 2 * _shared(new, old) >= len(old.routes)


def _shared(a: Entry, b: Entry) -> int:
    return len(set(a.routes).intersection(b.routes))


def _is_rewrite(a: Entry, b: Entry) -> bool:
    """Whether their major versions differ. A date, which each part of an API may have, is none."""
    majors = {number for each in (a, b) if each.release for number in each.release.numbers[:1]}
    return len(majors) == 2 and max(majors) < 1900
