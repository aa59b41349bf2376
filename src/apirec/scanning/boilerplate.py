"""Text that was copied into a repository, and says nothing of what its authors use."""

import re

from apirec.scanning.walk import File

_MAX_ASSET_BYTES = 100_000
_BANNER = re.compile(rb"\s*/\*!")  # the comment that a minifier keeps
_ASSET = re.compile(r"(?:^|/)(?:wwwroot|webapp|static|public|assets)/.*\.(?:js|css)$")
_RELEASE = re.compile(rb"\s*/[*/](?:(?!\*/)(?s:.)){0,500}?(?:@license|[\sv]\d+\.\d+\.\d)")
_LARAVEL_SERVICES = re.compile(
    "(?i)ably|algolia|mailgun|mandrill|meilisearch|papertrail|postmark|pusher|resend|ses_|"
    "slack_(?:bot_user|webhook_url)|sparkpost|sqs|stripe|typesense"
)


def is_library(file: File, data: bytes) -> bool:
    """Known by its banner or, among a site's assets, by its size or a version at its top."""
    is_release = len(data) > _MAX_ASSET_BYTES or _RELEASE.match(data)
    return bool(_BANNER.match(data) or (is_release and _ASSET.search(file.path)))


def is_default_setting(file: File, name: str) -> bool:
    """A new Laravel app names these services. To use one takes a package, which is evidence."""
    in_laravel = "artisan" in file.siblings or {"app.php", "filesystems.php"} <= file.siblings
    # The AI package's settings list every provider that it supports.
    return in_laravel and (file.name == "ai.php" or bool(_LARAVEL_SERVICES.search(name)))
