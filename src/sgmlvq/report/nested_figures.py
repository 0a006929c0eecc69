"""A nested study's figures. Without a signal, none of them shows the panel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.verdict import TITLES, Summary
from sgmlvq.io.files import read_json
from sgmlvq.names import counted
from sgmlvq.prediction.predicting import CLOSE
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.report.canvas import NARROW, WIDE, canvas
from sgmlvq.report.charts import curves, features, performance, samples
from sgmlvq.report.charts.style import GREEN, GREY, ORANGE, labels, size_axis
from sgmlvq.report.takeover import Takeover, takeover
from sgmlvq.report.takeover_figures import draw_takeover

_MOST_BARS, _MOST_MARKERS, _MOST_BATCHES = 25, 12, 20


def draw(root: Path, target: Path) -> None:
    """Draw the study in `root` into the folder `target`."""
    draw_figures(Outcome.read(root), root / "summary.json", target)


def draw_figures(outcome: Outcome, summary_file: Path, target: Path) -> None:
    """Draw a study's figures into the folder `target`."""
    summary = read_json(summary_file)
    data, options = outcome.data, outcome.data.options
    _curve(target, summary, by_cost=False)
    if options.costs or options.budget is not None:
        _curve(target, summary, by_cost=True)
    _performance(target, outcome, summary)
    if not summary["signal"]:
        return
    _panel(target, summary)
    _values(target, "markers", outcome, summary["panel"], data.labels, data.classes)
    _space(target, outcome)
    everything = f"all {counted(outcome.final.path['all_features']['usable'], 'feature')}"
    draw_takeover(target, _takeover(outcome), everything, f"the panel of {summary['size']}")
    if summary["batches"] and (tracking := list(summary["batches"]["tracking"])):
        names, batches = np.unique(outcome.table.batches or (), return_inverse=True)
        if len(names) <= _MOST_BATCHES:
            _values(target, "batches", outcome, tracking, batches, names.tolist())


def _curve(target: Path, summary: Summary, by_cost: bool) -> None:
    """Draw MCC against size or cost."""
    points, key = summary["curve"], "mean_cost" if by_cost else "size"
    chosen = next(point[key] for point in points if point["size"] == summary["size"])
    points = sorted(points, key=lambda point: point[key])
    places, mcc = ([point[each] for point in points] for each in (key, "mcc"))
    low, high = np.array([point["mcc_interval"] for point in points]).T
    with canvas(target, "cost" if by_cost else "size", WIDE, 3.1) as figure:
        ax = figure.subplots()
        curves.mcc_curve(ax, places, mcc, (low, high), ("sparse GMLVQ", "its 95% interval"))
        for name, form, tint in ("l1_logistic", "s--", ORANGE), ("random_forest", "^-.", GREEN):
            theirs = sorted((p[f"{name}_{key}" if by_cost else key], p[name]) for p in points)
            ax.plot(*np.transpose(theirs), form, color=tint, lw=1.1, ms=3.5, label=TITLES[name])
        if by_cost:
            ax.set_xlabel("Cost of the panel (mean over the folds)")
        else:
            size_axis(ax, places[0], places[-1])
            ax.set_xlabel("Markers in the panel")
        everything = summary["baselines"]["all_features"]
        ax.axhline(everything, color=GREY, linewidth=1.1, label=TITLES["all_features"])
        if low.min() < 0.1:
            ax.axhline(0, color=GREY, linewidth=0.9, linestyle="--", label="chance")
        if summary["signal"]:
            curves.mark_choice(ax, chosen, f"chosen panel of {summary['size']}")
        ax.set_ylabel("MCC on unseen samples")
        figure.legend(loc="outside right upper")


def _performance(target: Path, outcome: Outcome, summary: Summary) -> None:
    held, classes = outcome.held_out(), outcome.data.classes
    probabilities = held.probabilities.reshape(-1, len(classes))
    truth = np.tile(held.labels, len(held.probabilities))
    # The probabilities assume the model's class balance, which class weights may have shifted.
    weights = (outcome.final.saved.model.balance / np.bincount(truth))[truth]
    if len(classes) == 2:
        aim = classes.index(summary["positive"] or classes[1])
        shown, stated, happened = [aim], probabilities[:, aim], truth == aim
        event = f"of {labels([classes[aim]], 18)[0]}"
    else:
        shown, stated = list(range(len(classes))), probabilities.max(axis=1)
        happened, event = probabilities.argmax(axis=1) == truth, "of the predicted class"
    with canvas(target, "confusion", NARROW, 3) as figure:
        performance.confusion_matrix(figure.subplots(), np.array(summary["confusion"]), classes)
    with canvas(target, "roc", NARROW, 3) as figure:
        performance.roc(figure.subplots(), truth, probabilities, classes, shown)
    with canvas(target, "calibration", NARROW, 3) as figure:
        performance.calibration(figure.subplots(), stated, happened, weights, event)
    with canvas(target, "undecided", NARROW, 3) as figure:
        performance.undecided(figure.subplots(), truth, probabilities, CLOSE)


def _panel(target: Path, summary: Summary) -> None:
    markers = summary["markers"][:_MOST_BARS]
    names, relevances, frequencies = (
        [marker[key] for marker in markers]
        for key in ("feature", "relevance", "selection_frequency")
    )
    with canvas(target, "panel", WIDE, 0.6 + 0.2 * len(markers)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        features.share_bars(left, names, relevances, "Relevance in the final model")
        features.share_bars(right, names, frequencies, "Folds that chose it", GREY)
        right.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])


def _values(
    target: Path, name: str, outcome: Outcome, panel: list[str], members: Array, sets: Sequence[str]
) -> None:
    """Draw each marker's values, split into `sets`: the classes or the batches."""
    table, shown = outcome.table, panel[: _MOST_MARKERS if len(sets) <= 8 else 6]
    across = 2 if len(shown) == 4 else min(len(shown), 3)
    down = -(-len(shown) // across)
    each = 0.9 + 0.125 * len(sets) + 0.3 * any(marker in table.levels for marker in shown)
    with canvas(target, name, WIDE if shown[1:] else 4.5, down * each) as figure:
        figure.set_layout_engine("constrained", h_pad=0.07, w_pad=0.07)
        for place, (marker, title) in enumerate(zip(shown, labels(shown, 24), strict=True)):
            ax = figure.add_subplot(down, across, place + 1)
            values = np.asarray(table.values[:, table.positions[marker]], float)
            if marker in table.levels:
                samples.marker_levels(ax, values, table.levels[marker], members, sets)
            else:
                samples.marker_values(ax, values, members, sets)
            ax.set_title(title, fontsize=8)
            if place % across:
                ax.set_yticks([])


def _space(target: Path, outcome: Outcome) -> None:
    model, data = outcome.final.saved.model, outcome.data
    points = model.embed(data.table)
    height = 4.2 if points.shape[1] > 1 else min(1 + 0.5 * len(data.classes), 7)
    with canvas(target, "space", WIDE, height) as figure:
        prototypes = model.prototypes, model.prototype_classes
        samples.learned_space(figure.subplots(), points, data.labels, *prototypes, data.classes)


def _takeover(outcome: Outcome) -> Takeover:
    data, model = outcome.data, outcome.final.saved.model
    dense = outcome.final.path["all_features"]
    wanted = sorted({data.table.positions[name] for name in (*dense["features"], *model.features)})
    rows = np.arange(len(data.labels))
    scaler, values = fit_scaler(data.table, rows, np.array(wanted), data.options)
    names = Preprocessing.of(scaler, data.table).column_names()

    def on_all_columns(omega: Array, columns: list[str]) -> Array:
        wide = np.zeros((len(omega), len(names)))
        wide[:, [names.index(column) for column in columns]] = omega
        return wide

    before = on_all_columns(np.array(dense["omega"]), dense["columns"])
    after = on_all_columns(model.omega, model.preprocessing.column_names())
    return takeover(names, before, after / np.linalg.norm(after), values)
