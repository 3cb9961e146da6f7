"""archive.py ADDRESS: archive.ubuntu.com for the lab. Every suite has the packages of the lab's ISO."""

import gzip
import hashlib
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePath
from urllib.parse import unquote

from internet import CACHE, certificate

INDEX = (CACHE / "iso/Packages.gz").read_bytes()
INDEXES = {"main": INDEX, "universe": gzip.compress(b"")}
RELEASE = "No-Support-for-Architecture-all: Packages\nSHA256:\n" + "".join(
    f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}/binary-amd64/Packages.gz\n"
    for name, data in INDEXES.items()
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path, body = PurePath(unquote(self.path)), b""
        if path.name == "Release":
            body = RELEASE.encode()
        elif path.name == "Packages.gz":
            body = INDEXES[path.parts[-3]]
        elif path.suffix == ".deb":
            body = (CACHE / "iso" / path.name).read_bytes()
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer((sys.argv[1], 443), Handler)
    server.socket = certificate("archive.ubuntu.com").wrap_socket(server.socket, server_side=True)
    server.serve_forever()
