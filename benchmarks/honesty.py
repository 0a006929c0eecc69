"""Is the nested estimate honest? Noise must show no signal, and intervals must cover the truth.

Each run is the library's own nested study at its defaults, without the baselines' forests.
"""

import argparse

import numpy as np
from sklearn.metrics import matthews_corrcoef

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.run import REPEATS, Settings
from sgmlvq.evaluation.intervals import CROSS_VALIDATED, HeldOut, score
from sgmlvq.evaluation.splitting import outer_folds
from sgmlvq.model.data import LabelledData
from sgmlvq.model.sparse import fit_sparse
from sgmlvq.table import Table

#: Groups, samples a group, features, markers, their shift in standard deviations, and classes.
DESIGNS = {
    "noise, 60 × 2,000": (60, 1, 2000, 0, 0.0, 2),
    "5 markers, 60 × 500": (60, 1, 500, 5, 1.2, 2),
    "4 markers, 150 × 20": (150, 1, 20, 4, 0.8, 2),
    "3 classes, 36 groups of 4 × 20": (36, 4, 20, 6, 1.5, 3),
}
FRESH = 4000


def simulate(rng, groups, size, features, markers, shift, classes):
    """Return a table in which most of a sample's variance is its group's."""
    members = np.arange(groups).repeat(size)
    values = 0.8 * rng.normal(size=(groups, features))[members]
    values += 0.6 * rng.normal(size=values.shape)
    labels = members % classes
    values[:, :markers] += shift * (labels[:, None] == np.arange(markers) % classes)
    return Table(
        samples=tuple(map(str, range(len(values)))),
        features=tuple(map(str, range(features))),
        values=values,
        labels=tuple(map(str, labels)),
        groups=tuple(map(str, members)) if size > 1 else None,
    )


def one_run(design, seed):
    """Return the held-out MCC, its interval, and the final model's MCC on fresh samples."""
    rng = np.random.default_rng(seed)
    table, fresh = simulate(rng, *design), simulate(rng, FRESH, 1, *design[2:])
    data = LabelledData.of(table, FitOptions())

    def model(rows, seed):
        fit = fit_sparse(data, np.flatnonzero(rows), seed)
        return fit.models[fit.size]

    probabilities = np.zeros((REPEATS["nested"], len(data.labels), len(data.classes)))
    for repeat, filled in enumerate(probabilities):
        folds = outer_folds(table, Settings.folds, repeat)
        for fold in range(Settings.folds):
            held = np.flatnonzero(folds == fold)
            filled[held] = model(folds != fold, repeat).probabilities(data.table, held)
    scores = score(HeldOut(data.classes, data.labels, probabilities, data.groups), CROSS_VALIDATED)
    said = model(data.labels >= 0, 0).distances(fresh).argmin(axis=1)
    truth = matthews_corrcoef(np.array(fresh.labels, int), said)
    return scores["mcc"], *scores["mcc_interval"], truth


def main():
    """Print a row for each design."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="simulated tables for each design")
    runs = parser.parse_args().runs
    print("| design | held-out MCC | true MCC | covered | width | signal |\n" + "|---" * 6 + "|")
    for name, design in DESIGNS.items():
        held, low, high, truth = np.array([one_run(design, seed) for seed in range(runs)]).T
        covered, signal = ((low <= truth) & (truth <= high)).sum(), (low > 0).sum()
        print(
            f"| {name} | {held.mean():.3f} | {truth.mean():.3f} | {covered} of {runs} "
            f"| {(high - low).mean():.2f} | {signal} of {runs} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
