"""Times as the core and the Kubernetes API write them."""

import sys
from datetime import datetime, timezone

if sys.version_info >= (3, 11):
    parse_rfc3339 = datetime.fromisoformat
else:

    def parse_rfc3339(text: str, /) -> datetime:
        """Reads a time from the core. Python 3.10 does not know the `Z`."""
        return datetime.fromisoformat(text.replace("Z", "+00:00"))


def format_rfc3339(time: datetime) -> str:
    """Writes a time in UTC. A naive one is in UTC already, as in YAML."""
    if time.utcoffset() is not None:
        time = time.astimezone(timezone.utc)
    return time.replace(tzinfo=None).isoformat() + "Z"
