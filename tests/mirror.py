"""A file server on loopback that stands in for the hub and for the other models' hosts."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" + "0" * 34


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, path = self.server, self.path.partition("?")[0]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * mirror.has_ranges
        mirror.asked.append((path, start))
        body = mirror.files.get(path)
        is_large = body is not None and len(body) > mirror.LARGE
        if body is None or (is_large and mirror.refusal):
            self.send_error(mirror.refusal or 404)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        self.send_header("ETag", f'"{hashlib.sha1(body[:100_000]).hexdigest()}"')
        self.end_headers()
        with suppress(ConnectionError):
            self.send_body(memoryview(body), start, is_large)

    def send_body(self, body, start, is_large):
        mirror, half = self.server, max(start, len(body) // 2)
        if is_large and mirror.most_at_once is not None:
            self.wfile.write(body[start : start + mirror.most_at_once])
            return
        self.wfile.write(body[start:half])
        if is_large:
            mirror.flowing.wait()
        self.wfile.write(body[half:])

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    """A large file hangs halfway while `flowing` is cleared, breaks off after `most_at_once`
    bytes, or is refused with the status `refusal`."""

    LARGE = 500_000
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked = {}, []
        self.most_at_once, self.refusal, self.has_ranges = None, None, True
        self.flowing = threading.Event()
        self.flowing.set()

    def publish(self, name, folder):
        """Offer a folder's files as the hub model of this name."""
        listed = []
        for file in folder.iterdir():
            body = self.files[f"/{name}/resolve/{COMMIT}/{file.name}"] = file.read_bytes()
            lfs = {"sha256": hashlib.sha256(body).hexdigest(), "size": len(body), "pointerSize": 1}
            listed.append({"rfilename": file.name, "lfs": lfs})
        listing = {"id": name, "sha": COMMIT, "siblings": listed}
        self.files[f"/api/models/{name}"] = json.dumps(listing).encode()

    def starts_of(self, ending):
        return [start for path, start in self.asked if path.endswith(ending)]


@contextmanager
def running_mirror():
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.flowing.set()
            mirror.shutdown()
