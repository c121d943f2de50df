"""Feeds and their faults, and stand-ins for Hacker News, arXiv, GitHub and Product Hunt."""

import gzip
import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import urlsplit
from xml.sax.saxutils import escape, quoteattr

from servers.base import COMMON_FAULTS, Response, Server, json_response, status

LAST_MODIFIED = "Mon, 05 Jan 2026 08:00:00 GMT"
BUILTIN_PATHS = {
    "hackernews": "/api/v1/search",
    "arxiv": "/rss",
    "github": "/search/repositories",
    "producthunt": "/producthunt/feed",
}


@dataclass
class Post:
    """All plain text. An empty field, or a date of None, is left out of the feed."""

    title: str
    url: str = ""
    text: str = ""
    published: datetime | None = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    id: str = ""


def _element(name, text, attributes=""):
    return f"<{name}{attributes}>{escape(text)}</{name}>" if text else ""


def _iso(post):
    return post.published.isoformat() if post.published else ""


def _number(post):
    return int(hashlib.sha256((post.id or post.url or post.title).encode()).hexdigest()[:7], 16)


def rss_of(items, title="Trade news"):
    """Around items that are already XML."""
    return f'<rss version="2.0"><channel>{_element("title", title)}{items}</channel></rss>'


def rss(*posts, title="Trade news"):
    items = (
        _element("title", post.title)
        + _element("link", post.url)
        + _element("description", escape(post.text))
        + _element("pubDate", format_datetime(post.published) if post.published else "")
        + _element("guid", post.id, ' isPermaLink="false"')
        for post in posts
    )
    return rss_of("".join(f"<item>{item}</item>\n" for item in items), title)


def atom_of(entries, title="Trade news"):
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{_element("title", title)}{entries}</feed>'


def atom(*posts, title="Trade news"):
    entries = (
        _element("title", post.title)
        + (f"<link href={quoteattr(post.url)}/>" if post.url else "")
        + _element("summary", post.text)
        + _element("published", _iso(post))
        + _element("id", post.id)
        for post in posts
    )
    return atom_of("".join(f"<entry>{entry}</entry>\n" for entry in entries), title)


def rdf(*posts, title="Trade news"):
    items = "".join(
        f"<item rdf:about={quoteattr(post.id or post.url)}>{_element('title', post.title)}"
        f"{_element('link', post.url)}{_element('description', escape(post.text))}"
        f"{_element('dc:date', _iso(post))}</item>\n"
        for post in posts
    )
    return (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>{_element("title", title)}</channel>'
        f"{items}</rdf:RDF>"
    )


class FeedServer(Server):
    """Answers 304 to a validator that still holds, unless `conditional` is off."""

    def __init__(self):
        self.documents = {}
        self.conditional = True
        super().__init__()

    def publish(self, *posts, path="/feed.xml", title="Trade news", shape=rss):
        """Sets or replaces a feed, and gives its address."""
        return self.add(path, shape(*posts, title=title))

    def add(self, path, body, content_type="application/xml"):
        """`body` is text, bytes, or a Response or fault for this path alone."""
        self.documents[path] = (body.encode() if isinstance(body, str) else body, content_type)
        return self.url + path

    def builtin_url(self, name):
        return self.url + BUILTIN_PATHS[name]

    def hackernews(self, *posts):
        hits = [
            {
                "objectID": str(_number(post)),
                "title": post.title,
                "story_text": escape(post.text) or None,
                "created_at_i": post.published and int(post.published.timestamp()),
                "points": 120,
            }
            | ({"url": post.url} if post.url else {})
            for post in posts
        ]
        return self.add(BUILTIN_PATHS["hackernews"], json.dumps({"hits": hits}), "application/json")

    def arxiv(self, *posts, announced="new"):
        """For any categories. A post's id is the paper's, such as "2612.01234v1"."""
        papers = []
        for post in posts:
            paper = post.id or f"2612.{_number(post) % 100_000:05}v1"
            url = post.url or f"https://arxiv.org/abs/{paper.partition('v')[0]}"
            text = f"arXiv:{paper} Announce Type: {announced} \nAbstract: {post.text}"
            papers.append(Post(post.title, url, text, post.published, f"oai:arXiv.org:{paper}"))
        return self.publish(*papers, path=BUILTIN_PATHS["arxiv"], title="cs updates on arXiv.org")

    def github(self, *posts, incomplete=False):
        """A post's title is the repository's full name."""
        items = [
            {
                "id": _number(post),
                "full_name": post.title,
                "html_url": post.url or f"https://github.com/{post.title}",
                "description": post.text or None,
                "created_at": _iso(post) or None,
                "stargazers_count": 900,
                "language": None,
                "topics": [],
            }
            for post in posts
        ]
        reply = {"total_count": len(items), "incomplete_results": incomplete, "items": items}
        return self.add(BUILTIN_PATHS["github"], json.dumps(reply), "application/json")

    def producthunt(self, *posts):
        links = '<p><a href="/discussion">Discussion</a> | <a href="/out">Link</a></p>'
        entries = "".join(
            f"<entry><id>tag:www.producthunt.com,2005:Post/{_number(post)}</id>"
            f"{_element('published', _iso(post))}<link href={quoteattr(post.url)}/>"
            + _element("title", post.title)
            + _element("content", f"<p>{escape(post.text)}</p>{links}", ' type="html"')
            + "</entry>"
            for post in posts
        )
        return self.add(BUILTIN_PATHS["producthunt"], atom_of(entries, "Product Hunt"))

    def answer(self, request):
        path = urlsplit(request.path).path
        if path not in self.documents and path.startswith(BUILTIN_PATHS["arxiv"] + "/"):
            path = BUILTIN_PATHS["arxiv"]
        body, content_type = self.documents.get(path, (Response(b"Not found", 404), ""))
        if not isinstance(body, bytes):
            return body(self, request) if callable(body) else body
        headers = {"Content-Type": content_type}
        if self.conditional:
            headers |= {
                "ETag": f'W/"{hashlib.sha256(body).hexdigest()[:16]}"',
                "Last-Modified": LAST_MODIFIED,
            }
            if request.headers.get("If-None-Match") == headers["ETag"]:
                return Response(status=304)
        return Response(body, headers=headers)


def block_page(server, request):
    page = b"<!DOCTYPE html><html><title>Just a moment...</title><p>Checking your browser</p></html>"
    return Response(page, headers={"Content-Type": "text/html", "ETag": '"block"'})


def oversize(server, request):
    """Small on the wire, and past the limit once unpacked."""
    return Response(gzip.compress(rss_of(" " * 10_100_000).encode(), 1), headers={"Content-Encoding": "gzip"})


def cut_silently(server, request):
    """The last entry breaks off, and nothing in the headers says so."""
    whole = server.answer(request)
    return Response(whole.body[: whole.body.rfind(b"</title>") - 2], whole.status, whole.headers)


def entity_bomb(server, request):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    feed = rss_of("<item><title>Laughs &e10;</title></item>")
    return Response(f'<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY e0 "ha">{levels}]>{feed}'.encode())


def github_rate_limit(server, request):
    reset = int(datetime.now(UTC).timestamp()) + 50
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
    return json_response({"message": "API rate limit exceeded"}, 403, headers)


def redirect(location, code=302):
    return lambda server, request: Response(status=code, headers={"Location": location})


gone = status(410)

# Each leaves a source failing, with no entries.
FAULTS = COMMON_FAULTS | {
    "block page": block_page,
    "robot check": status(403, {"cf-mitigated": "challenge"}),
    "no body": lambda server, request: Response(),
    "oversize": oversize,
    "404": status(404),
    "429 for an hour": status(429, {"Retry-After": "3600"}),
    "github rate limit": github_rate_limit,
    "redirect loop": lambda server, request: redirect(request.path)(server, request),
}
