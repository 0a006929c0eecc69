import os
import shutil

import pytest
from system.harness import Trap, reproduce, succeed


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A finished run, only to be read. Snakemake would take its braces for wildcards."""
    out = tmp_path_factory.mktemp("undisturbed") / "my {study}"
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
