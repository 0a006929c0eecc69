"""Time sklvq on the folds in an .npz file. speed.py runs this in sklvq's own environment."""

import json
import sys
import time
import timeit
from functools import partial

import numpy as np
from sklearn.metrics import matthews_corrcoef
from sklvq import GMLVQ


def main() -> None:
    """Print each fold's least processor time of three, and held-out MCC, as JSON."""
    stored, results = np.load(sys.argv[1]), []
    for fold in range(len(stored) // 4):
        train, labels, test, truth = (stored[f"arr_{4 * fold + part}"] for part in range(4))
        model = GMLVQ(
            activation_type="sigmoid",
            activation_params={"beta": 10},
            solver_type="waypoint-gradient-descent",
            random_state=0,
        )
        fit = partial(model.fit, train, labels)
        seconds = min(timeit.repeat(fit, timer=time.process_time, repeat=3, number=1))
        results.append((seconds, matthews_corrcoef(truth, model.predict(test))))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
