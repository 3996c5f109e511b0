"""Download the official Omniglot archives."""

import hashlib
import http.client
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import truststore

from gns_studio.core.atomic import replacing
from gns_studio.errors import DataError

OFFICIAL_URL = "https://raw.githubusercontent.com/brendenlake/omniglot/057f034baf2ecb8530bc5710e5a23584d2a519cc/python"
ARCHIVES = {
    "images_background.zip": "71fd167eb6fdd312049395fbd247147a4b234231",
    "images_evaluation.zip": "8ccde0ed1565641f1fa8c57cdc6ff634e15fc5c1",
    "strokes_background.zip": "05dbf52784622173102d94b02c1867bd989bf31d",
    "strokes_evaluation.zip": "9f69f6df058d527d585cc343f3a4322efcf4b1cf",
    "one-shot-classification/all_runs.zip": "3c49ffe2485e59b4852feb28ca9a12315d6a4ca4",
}
"""Each archive's path under the URL, and its git blob hash at that commit."""
_MAX_BYTES = 200 * 2**20
_TIMEOUT = 30


@dataclass(frozen=True)
class Received:
    name: str
    done: int
    total: int | None


def download(folder: Path, url: str, archives: Mapping[str, str]) -> Iterator[Received]:
    """Fetch each archive that `folder` does not already hold whole. One that fails its hash is never kept."""
    # The system's root certificates. python.org's Python for macOS comes with none.
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for remote, expected in archives.items():
        target = folder / Path(remote).name
        if target.is_file() and blob_hash(target.read_bytes()) == expected:
            continue
        address, content = f"{url.rstrip('/')}/{remote}", bytearray()
        try:
            with urllib.request.urlopen(address, timeout=_TIMEOUT, context=trusted) as response:
                total = getattr(response, "length", None)
                while len(content) <= _MAX_BYTES and (block := response.read(2**16)):
                    content += block
                    yield Received(target.name, len(content), total)
        except (OSError, ValueError, http.client.HTTPException) as error:
            untrusted = isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError)
            suspect = "this system's clock and root certificates" if untrusted else "the connection"
            raise DataError(
                f"Could not download {address} ({error}). Check {suspect} and run `gns-studio data` again, "
                "or point --data at a copy of Omniglot."
            ) from error
        if blob_hash(content) != expected:
            raise DataError(
                f"{address} arrived cut short or changed: its hash is not the official one. "
                "Run `gns-studio data` again."
            )
        with replacing(target) as file:
            file.write(content)


def blob_hash(content: bytes | bytearray) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
