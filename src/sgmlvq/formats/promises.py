"""The keys and columns that a finished study of each format must have.

A later release may add others, which the audit then checks wherever a run holds them. A place is
a file's name, followed by the keys that lead into it. Wherever no place is listed, as under
`classes`, the keys come from the data, and none may be absent.
"""

from fnmatch import fnmatchcase

_MARKER_1 = "feature relevance selection_frequency required substitutes missing missing_*"
_MARKER_2 = "direction auc median median_* q_value coefficient term annotation"

#: What each format added. A key stands for its `_interval` too.
_ADDED: dict[int, dict[str, str]] = {
    1: {
        "summary.json": "format_version dataset signal panel size cost mcc mcc_within_batches "
        "balanced_accuracy auc recall sensitivity specificity positive baselines samples features "
        "groups classes class_balance confusion missing missingness batches markers stability "
        "curve notes warnings",
        "summary.json markers": _MARKER_1,
        "summary.json curve": "size mcc cost mean_cost panel l1_logistic random_forest *_mean_cost",
        "summary.json stability": "nogueira fold_sizes selection_frequency",
        "summary.json missingness": "below_detection share_by_class left_out depends_on_class "
        "dependent_features",
        "summary.json batches": "classes leave_one_out_mcc mcc_by_batch tracking",
        "panel.csv": _MARKER_1,
        "predictions.csv": "sample repeat fold label predicted p_*",
    },
    2: {
        "summary.json": "compact_size compact_panel comparisons brier calibration_intercept "
        "calibration_slope prevalence ppv npv operating_point equation inputs added_value "
        "annotations",
        "summary.json markers": _MARKER_2,
        "summary.json curve": "auc scored_sizes l1_logistic_auc random_forest_auc",
        "summary.json comparisons *": "mcc auc signal mcc_difference auc_difference",
        "summary.json added_value": "covariates required covariates_auc panel_auc combined_auc "
        "auc_gain following",
        "panel.csv": _MARKER_2,
    },
    3: {
        "summary.json": "no_call prepared_with_label confirmed fdr selector label cohort paired "
        "subgroups tables learning_curve permutation",
        "summary.json markers": "confirmed",
        "summary.json cohort": "read left_out analysed columns",
        "summary.json paired": "subjects ordered",
        "summary.json permutation": "p_value permutations as_high auc null",
        "summary.json learning_curve": "points auc_gain more_samples_help",
        "summary.json learning_curve points": "share samples mcc auc stability",
        "summary.json tables *": "features lacking markers alone without loss",
        "summary.json subgroups * *": "samples classes too_small mcc balanced_accuracy auc recall "
        "sensitivity specificity mcc_within_batches",
        "panel.csv": "confirmed",
    },
}


def is_promised(version: int, place: str, key: str) -> bool:
    """Return whether a study of this format must have `key` there, if recomputing gives it."""
    lists = [
        added[pattern] if number <= version else ""
        for number, added in _ADDED.items()
        for pattern in added
        if fnmatchcase(place, pattern) and place.count(" ") == pattern.count(" ")
    ]
    name = key.removesuffix("_interval")
    return not lists or any(fnmatchcase(name, pattern) for pattern in " ".join(lists).split())
