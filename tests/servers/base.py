"""A loopback HTTP server that records requests, and the faults that any service can have."""

import json
import socket
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import time


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: bytes | Iterable[bytes] = b""  # an iterable is streamed, with no length
    status: int = 200
    headers: dict = field(default_factory=dict)


def json_response(value, status=200, headers=None):
    return Response(
        json.dumps(value).encode(), status, {"Content-Type": "application/json", **(headers or {})}
    )


class Server:
    """Subclasses implement `answer`. A fault is a function (server, request) -> Response or None."""

    def __init__(self):
        self.requests = []
        self.delay = 0.0
        self.fault = None  # applies to every request
        self.next_faults = deque()  # each applies to one request, first
        self.closing = threading.Event()
        self._http = _HttpServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, daemon=True).start()

    def answer(self, request):
        raise NotImplementedError

    def error(self, status, message, headers=None):
        """An error in this service's own shape."""
        return json_response({"error": {"message": message}}, status, headers)

    def respond(self, request):
        self.requests.append(request)
        self.closing.wait(self.delay)
        try:
            fault = self.next_faults.popleft()
        except IndexError:
            fault = self.fault
        return (fault and fault(self, request)) or self.answer(request)

    def stop(self):
        """From here on, connections are refused."""
        if not self.closing.is_set():
            self.closing.set()
            with suppress(OSError):  # on Linux this wakes the server, which otherwise polls
                self._http.socket.shutdown(socket.SHUT_RDWR)
            self._http.shutdown()
            self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class _HttpServer(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.owner.respond(Request(self.command, self.path, self.headers, body))
        whole = isinstance(response.body, bytes)
        length = {"Content-Length": str(len(response.body))} if whole else {}
        with suppress(OSError):  # the client gave up, as several tests want it to
            self.send_response(response.status)
            for name, value in (length | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [response.body] if whole else response.body:
                self.wfile.write(chunk)
            self.connection.shutdown(socket.SHUT_WR)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def hang(server, request):
    server.closing.wait(60)
    return Response(status=504)


def drip(server, request):
    def spaces():
        for _ in range(1200):
            if server.closing.wait(0.05):
                return
            yield b" "

    return Response(spaces(), headers={"Content-Type": "application/json"})


def html_page(server, request):
    return Response(
        b"<html><h1>Sign in to the guest network</h1></html>", headers={"Content-Type": "text/html"}
    )


def empty_object(server, request):
    return json_response({})


def cut_body(server, request):
    response = server.answer(request)
    body = response.body if isinstance(response.body, bytes) else b"".join(response.body)
    return Response(body[: len(body) // 2], headers=response.headers | {"Content-Length": str(len(body))})


def status(code, headers=None):
    return lambda server, request: server.error(code, f"Status {code}", headers)


def rate_limit_until_a_date(server, request):
    return server.error(429, "Slow down", {"Retry-After": formatdate(time(), usegmt=True)})


# A refused connection is `server.stop()`; "5xx and then success" is `server.next_faults.append(status(503))`.
COMMON_FAULTS = {
    "hang": hang,
    "drip": drip,
    "html": html_page,
    "empty object": empty_object,
    "cut body": cut_body,
    "401": status(401),
    "429 with seconds": status(429, {"Retry-After": "0"}),
    "429 with a date": rate_limit_until_a_date,
    "429 bare": status(429),
    "500": status(500),
}
