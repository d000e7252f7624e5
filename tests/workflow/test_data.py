import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from problems import MIRROR, load, needs_mirror

from ordcore.datasets import catalogue, download
from ordcore.errors import InputError
from ordcore.storage import file_hash

CONTENT = b"x,y\n1,2\n" * 50
SHA = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Answers on loopback with its `replies` in turn, and then with 404."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            status, body = server.replies.pop(0) if server.replies else (404, b"")
            self.send_response(status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.replies, server.url = (
        0,
        [],
        f"http://127.0.0.1:{server.server_port}/a.csv",
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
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
    ("replies", "message"), [([], "failed 4 times"), ([(200, CONTENT[::-1])] * 4, "wrong SHA-256")]
)
def test_other_data_is_never_substituted(server, replies, message):
    server.replies = list(replies)
    with pytest.raises(InputError, match=f"Dataset A: .*{message}.*--mirror"):
        download.fetch("A", "a.csv", server.url, SHA)
    assert not list(download.cache_folder().iterdir())


@pytest.mark.parametrize(
    ("name", "features", "counts"),
    [
        ("BS", 4, [288, 49, 288]),
        ("SW", 10, [32, 352, 399, 217]),
        ("LE", 4, [93, 280, 403, 197, 27]),
        ("HO5", 13, [102, 101, 101, 101, 101]),
        ("machine_cpu", 6, [42, 42, 42, 42, 41]),
        pytest.param("TO", 2, [35, 87, 79, 68, 31], marks=needs_mirror),
        pytest.param("EU", 91, [180, 107, 130, 214, 105], marks=needs_mirror),
        pytest.param("WR", 11, [10, 53, 681, 638, 199, 18], marks=needs_mirror),
        pytest.param("CA", 21, [1210, 384, 69, 65], marks=needs_mirror),
        pytest.param("AB5", 10, [836, 835, 836, 835, 835], marks=needs_mirror),
        pytest.param("BA2-5", 32, [1639, 1638, 1639, 1638, 1638], marks=needs_mirror),
    ],
)
def test_datasets_have_their_known_shape(name, features, counts):
    data = load(name)
    assert data.X.shape[1] == features and np.bincount(data.grade).tolist() == counts


@needs_mirror
def test_every_pinned_hash_is_that_of_the_real_file():
    for entry in catalogue.datasets().values():
        for file in entry["files"]:
            pin = catalogue.download_of(file)
            assert (
                file_hash(MIRROR / file) == pin["sha256"]
                if pin
                else (catalogue.BUNDLED / file).exists()
            )
