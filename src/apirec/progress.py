"""Progress bars on stderr, shown while the `apirec` logger lets INFO through."""

import logging
import sys
from collections.abc import Iterable

log = logging.getLogger("apirec")


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items`, with a progress bar once they have taken more than a second."""
    if not log.isEnabledFor(logging.INFO):
        return items
    from tqdm import tqdm

    interval = 0.1 if sys.stderr.isatty() else 10  # a log file wants few lines
    return tqdm(items, description, total, leave=False, delay=1, mininterval=interval)
