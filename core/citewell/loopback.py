"""Whether an address is this computer."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    """On its face: no name is looked up, and a spelling that resolvers read differently does not count."""
    try:
        parts = urlsplit(url)
        return "\\" not in parts.netloc and (
            parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
        )
    except ValueError:
        return False
