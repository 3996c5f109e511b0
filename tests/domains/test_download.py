import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from click.testing import CliRunner

from gns_studio.cli.main import main
from gns_studio.domains.characters import download as module
from gns_studio.domains.characters.download import blob_hash, download
from gns_studio.errors import DataError

CONTENT = bytes(range(256)) * 1000
ARCHIVES = {"folder/a.zip": blob_hash(CONTENT)}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            self.send_response(served.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(served.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.status, served.body = [], 200, CONTENT
        served.url = f"http://127.0.0.1:{served.server_port}"
        thread = threading.Thread(target=served.serve_forever, args=(0.01,))
        thread.start()
        yield served
        served.shutdown()
        thread.join()


def test_the_hash_is_gits():
    assert blob_hash(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_an_archive_arrives_with_progress_and_only_once(server, tmp_path):
    progress = list(download(tmp_path, server.url, ARCHIVES))
    assert len(progress) > 1 and progress[-1].done == progress[-1].total == len(CONTENT)
    assert (tmp_path / "a.zip").read_bytes() == CONTENT
    assert list(download(tmp_path, server.url, ARCHIVES)) == []
    assert server.requests == ["/folder/a.zip"]


def test_a_damaged_copy_is_replaced(server, tmp_path):
    (tmp_path / "a.zip").write_bytes(CONTENT[:-1])
    list(download(tmp_path, server.url, ARCHIVES))
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


@pytest.mark.parametrize(("status", "body"), [(200, CONTENT[::-1]), (200, CONTENT[:999]), (404, b"")], ids=range(3))
def test_a_bad_download_leaves_what_was_there(server, tmp_path, status, body):
    server.status, server.body = status, body
    (tmp_path / "a.zip").write_bytes(b"old")
    with pytest.raises(DataError, match="gns-studio data"):
        list(download(tmp_path, server.url, ARCHIVES))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform != "linux", reason="It stands in for the system's store of certificates.")
def test_a_python_without_root_certificates_uses_the_systems(server, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    def secured(accept=server.get_request):
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request, url = secured, server.url.replace("http", "https")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "nothing"))
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [store := tmp_path / "system.pem"])
    with pytest.raises(DataError, match="Check this system's clock and root certificates"):
        list(download(tmp_path, url, ARCHIVES))
    authority.cert_pem.write_to_path(store)
    list(download(tmp_path, url, ARCHIVES))
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


def test_the_command_fills_the_users_cache(server, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "ARCHIVES", ARCHIVES)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name, appauthor: tmp_path / name)
    result = CliRunner().invoke(main, ["data", "--url", server.url])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "gns-studio" / "omniglot" / "a.zip").read_bytes() == CONTENT
