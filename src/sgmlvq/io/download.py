"""Fetch a file that is pinned by its checksum, from its address or from a folder."""

import gzip
import hashlib
import tempfile
import zlib
from pathlib import Path

import pooch

from sgmlvq.errors import InputError
from sgmlvq.io.files import atomic

_SECONDS = 30


def download(address: str, sha256: str, target: Path, retries: int = 2) -> None:
    """Fetch the file of `target`'s name from under `address`."""
    name = target.name
    with tempfile.TemporaryDirectory() as scratch:
        source = pooch.create(scratch, address, registry={name: sha256}, retry_if_failed=retries)
        try:
            fetched = source.fetch(name, downloader=pooch.HTTPDownloader(timeout=_SECONDS))
        except (OSError, ValueError) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = "the connection failed or was cut off"
            if status or not isinstance(error, OSError):
                cause = f"the server answered {status}" if status else "its checksum is wrong"
            raise InputError(
                f"Could not download {name} from {address}{name}: {cause}. To supply it by hand, "
                "put it in a folder, plain or gzipped, and add `--config mirror=FOLDER` "
                f"(`--mirror FOLDER` for `sgmlvq reproduce`). Its SHA-256 must be {sha256}."
            ) from None
        _keep(Path(fetched).read_bytes(), target)


def copy_from(mirror: Path, sha256: str, target: Path) -> None:
    """Take the file of `target`'s name, plain or gzipped, from `mirror` or a folder within it."""
    name = target.name
    patterns = (name, f"{name}.gz", f"*/{name}", f"*/{name}.gz")
    source = next((path for pattern in patterns for path in sorted(mirror.glob(pattern))), None)
    if source is None:
        raise InputError(f"The mirror {mirror} has neither {name} nor {name}.gz: put it there.")
    content = source.read_bytes()
    try:
        content = gzip.decompress(content) if source.suffix == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source} cannot be unpacked: {error}.") from None
    if (found := hashlib.sha256(content).hexdigest()) != sha256:
        raise InputError(f"{source} has the wrong checksum: its SHA-256 is {found}, not {sha256}.")
    _keep(content, target)


def _keep(content: bytes, target: Path) -> None:
    with atomic(target) as file:
        file.write(content)
