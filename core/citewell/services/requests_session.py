"""Gives a `requests` session the proxy and the certificates that every other client has."""

import ssl
from typing import Any

from requests import Session
from requests.adapters import HTTPAdapter

from citewell.network import client_options


def set_up(session: Session, url: str) -> None:
    options = client_options(url)
    session.trust_env = options["trust_env"]
    if proxy := options["proxy"]:
        session.proxies.setdefault("all", proxy)
    session.mount("https://", _Trusting(options["verify"]))


class _Trusting(HTTPAdapter):
    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context}

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """The context verifies. This would load requests' own bundle into it at every connection."""
