"""A stand-in for SearXNG that returns the pages added to it which share a word with the query."""

import re
from urllib.parse import parse_qsl, urlsplit

from servers.base import COMMON_FAULTS, Response, Server, html_page, json_response


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


class SearxngServer(Server):
    """Like many of its engines, it ignores `site:`."""

    def __init__(self):
        super().__init__()
        self.queries = []
        self.unresponsive = []
        self._rows = []

    def add(self, url, title, text, published=None):
        self._rows.append({"url": url, "title": title, "content": text, "publishedDate": published})

    def error(self, status, message, headers=None):
        return Response(
            f"<h1>{message}</h1>".encode(), status, {"Content-Type": "text/html", **(headers or {})}
        )

    def answer(self, request):
        address = urlsplit(request.path)
        fields = dict(parse_qsl(address.query))
        if address.path != "/search":
            return self.error(404, "Not found")
        if fields.get("format") != "json":
            return html_page(self, request)
        self.queries.append(fields["q"])
        rows = [row for row in self._rows if _words(fields["q"]) & _words(f"{row['title']} {row['content']}")]
        return json_response(
            {"query": fields["q"], "results": rows, "unresponsive_engines": self.unresponsive}
        )


FAULTS = COMMON_FAULTS | {
    "JSON is off": lambda server, request: server.error(403, "Forbidden"),
    "engines down": lambda server, request: json_response(
        {"results": [], "unresponsive_engines": [["google", "CAPTCHA"], ["brave", "timeout"]]}
    ),
    "only bad rows": lambda server, request: json_response({"results": [None, {"title": "No address"}]}),
}
