import pytest

from sgmlvq.evaluation.baselines import random_forest


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    """The baseline's trees are most of a small fold's time, and no test here is about them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(random_forest, "TREES", 10)
        yield
