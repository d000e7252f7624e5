import hashlib
import os
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ordcore.core.errors import InputError
from ordcore.datasets import download

CONTENT = b"x,y\n1,2\n" * 50
SHA = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Answers on loopback with its `replies` in turn, and then with 404."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            status, body, *pause = server.replies.pop(0) if server.replies else (404, b"")
            self.send_response(status)
            for value in pause:
                self.send_header("Retry-After", value)
            self.send_header("Content-Length", str(len(CONTENT) if status == 200 else 0))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.replies, server.url = (
        0,
        [],
        f"http://127.0.0.1:{server.server_port}/a.csv",
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.waits = []
    monkeypatch.setattr("time.sleep", server.waits.append)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_is_retried_and_then_cached(server):
    server.replies = [(503, b""), (200, CONTENT[:20]), (200, CONTENT)]
    assert [download.fetch("A", "a.csv", server.url, SHA) for _ in range(2)] == [CONTENT] * 2
    assert server.requests == 3


def test_the_cache_then_the_mirror_come_before_the_network(server, tmp_path):
    (tmp_path / "a.csv").write_bytes(CONTENT)
    assert download.fetch("A", "a.csv", server.url, SHA, tmp_path) == CONTENT
    (tmp_path / "a.csv").write_bytes(b"other")
    assert download.fetch("A", "a.csv", server.url, SHA, tmp_path) == CONTENT
    next(download.cache_folder().iterdir()).write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"Dataset A: .*a\.csv has SHA-256 .*--mirror"):
        download.fetch("A", "a.csv", server.url, SHA, tmp_path)
    assert server.requests == 0


@pytest.mark.parametrize(
    ("replies", "message"),
    [([], r"failed 4 times \(HTTP 404 Not Found\)"), ([(200, CONTENT[::-1])] * 4, "wrong SHA-256")],
)
def test_other_data_is_never_substituted(server, replies, message):
    server.replies = list(replies)
    with pytest.raises(InputError, match=f"Dataset A: .*{message}.*--mirror"):
        download.fetch("A", "a.csv", server.url, SHA)
    assert not list(download.cache_folder().iterdir())


def test_retry_after_is_obeyed_as_seconds_and_as_a_date(server):
    later = formatdate(time.time() + 90, usegmt=True)
    server.replies = [(429, b"", "45"), (503, b"", later), (429, b"", "soon"), (200, CONTENT)]
    assert download.fetch("A", "a.csv", server.url, SHA) == CONTENT
    assert server.waits == [0, 45, pytest.approx(90, abs=10), 3]


def test_a_very_long_wait_is_reported_with_the_status(server):
    server.replies = [(429, b"", "7200")]
    with pytest.raises(
        InputError, match="HTTP 429 Too Many Requests, and asks for a wait of 7,200"
    ):
        download.fetch("A", "a.csv", server.url, SHA)
    assert server.requests == 1


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o600)])
def test_the_umask_decides_who_can_read_the_cache(server, umask, mode):
    server.replies, before = [(200, CONTENT)], os.umask(umask)
    try:
        download.fetch("A", "a.csv", server.url, SHA)
    finally:
        os.umask(before)
    assert download.cached_path("a.csv", SHA).stat().st_mode & 0o777 == mode
