"""DataFrames, and pandas' other objects, as people really hand them over."""

import numpy as np
import pandas as pd
import pytest
from support import planted

from sgmlvq import GMLVQ, SparseGMLVQ

TABLE = planted()
X, Y = pd.DataFrame(TABLE.values, columns=TABLE.features), np.array(TABLE.labels)


def test_a_category_of_integers_is_recognised_as_floats():
    stage = pd.DataFrame({"stage": pd.Categorical([1, 2] * 30)})
    assert GMLVQ().fit(stage, Y).score(pd.DataFrame({"stage": [1.0, 2.0] * 30}), Y) == 1


def test_constraints_may_be_an_index_and_a_series():
    model = SparseGMLVQ(2, required=X.columns[5:], costs=pd.Series({"f0": 99})).fit(X, Y)
    assert model.panel_ == ["f1", "f5"]


def test_a_required_feature_that_is_constant_is_not_left_out_silently():
    with pytest.warns(UserWarning, match="Required, but constant.*f5"):
        SparseGMLVQ(2, required=["f5"]).fit(X.assign(f5=1.0), Y)


def test_dates_and_gaps_in_groups_are_named():
    with pytest.raises(ValueError, match="'day' holds times"):
        GMLVQ().fit(X.assign(day=pd.date_range("2020-01-01", periods=60)), Y)
    with pytest.raises(ValueError, match="groups has a missing value"):
        GMLVQ().fit(X, Y, groups=pd.Series(["a", "b", None] * 20))


@pytest.mark.parametrize("value", [1e18, 1e300])
def test_a_huge_value_still_points_to_its_class(value):
    assert GMLVQ().fit(X, Y).predict_proba(X[:1].assign(f0=value)).tolist() == [[1, 0]]
