"""An adapter for a small HTTP server behind a proxy that drops one connection in ten.

statelearn probe --exec 'python3 lossy_http.py' --inputs PUT,GET,DELETE --kind stochastic

The server and the proxy run in this process, on free loopback ports.
"""

import random
import socket
import sys
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import BaseRequestHandler, TCPServer
from threading import Thread

HOST = "127.0.0.1"
DROP_PROBABILITY = 0.1

stored_paths: set[str] = set()


class StoreHandler(BaseHTTPRequestHandler):
    def send_status(self, if_stored: int, if_absent: int) -> None:
        self.send_response_only(if_stored if self.path in stored_paths else if_absent)
        self.end_headers()

    def do_PUT(self) -> None:
        self.send_status(204, 201)
        stored_paths.add(self.path)

    def do_GET(self) -> None:
        self.send_status(200, 404)

    def do_DELETE(self) -> None:
        self.send_status(204, 404)
        stored_paths.discard(self.path)


class ProxyHandler(BaseRequestHandler):
    def handle(self) -> None:
        request = self.request.recv(65536)
        if random.random() >= DROP_PROBABILITY:
            with socket.create_connection((HOST, store.server_port)) as upstream:
                upstream.sendall(request)
                self.request.sendall(upstream.makefile("rb").read())


def send_request(method: str) -> str:
    connection = HTTPConnection(HOST, proxy.server_address[1])
    try:
        connection.request(method, "/item")
        return str(connection.getresponse().status)
    except ConnectionError:
        return "dropped"
    finally:
        connection.close()


store = HTTPServer((HOST, 0), StoreHandler)
proxy = TCPServer((HOST, 0), ProxyHandler)
for server in (store, proxy):
    Thread(target=server.serve_forever, daemon=True).start()

for line in sys.stdin:
    if line.strip() == "reset":
        stored_paths.clear()
        print("ok", flush=True)
    else:
        print(send_request(line.strip()), flush=True)
