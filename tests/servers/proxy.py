"""A company's proxy on loopback, and TLS for any test server."""

import select
import socket
import ssl
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


def serve_tls(server, authority, *names):
    """From here on `server` speaks only TLS, under a certificate from the trustme `authority`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names).configure_cert(context)
    server._http.socket = context.wrap_socket(server._http.socket, server_side=True)


class Proxy(ThreadingTCPServer):
    """Tunnels every CONNECT to the one server behind it, whatever name is asked for."""

    daemon_threads = True

    def __init__(self, behind):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.behind = behind._http.server_address
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.tunnels = []
        self.login = None  # the Proxy-Authorization that it demands
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(StreamRequestHandler):
    def handle(self):
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if self.server.login and f"Proxy-Authorization: {self.server.login}" not in lines:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        self.server.tunnels.append(lines[0].split()[1])
        with socket.create_connection(self.server.behind) as far, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while ready := select.select(list(other), [], [], 10)[0]:
                if not (chunk := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(chunk)
