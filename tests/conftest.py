import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets that docs/benchmarks.md lists. None of them is committed."""
    folder = Path(os.environ.get("SGMLVQ_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no folder of public data sets: name one in SGMLVQ_DATA")
    return folder
