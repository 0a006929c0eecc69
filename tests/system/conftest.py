import os
import shutil

import pytest
from filelock import FileLock
from system.harness import Trap, reproduce, succeed


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A finished run, only to be read. Snakemake would take its braces for wildcards."""
    own = tmp_path_factory.getbasetemp()
    # One run serves all of xdist's workers, whose own folders share a parent.
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    out = shared / "undisturbed" / "my {study}"
    with FileLock(shared / "undisturbed.lock"):
        if not (out / "provenance.json").exists():
            succeed(reproduce(out))
    return out


@pytest.fixture
def finished(undisturbed, tmp_path):
    """A copy of that run, to be changed."""
    return shutil.copytree(undisturbed, tmp_path / "copy")


@pytest.fixture
def trap(tmp_path_factory):
    if os.name != "posix":
        pytest.skip("needs POSIX signals")
    made = Trap(tmp_path_factory.mktemp("trap"))
    yield made
    made.end()
