"""The keys and types of `summary.json`. docs/outputs.md says what each one means."""

from typing import Any, NotRequired, TypedDict


class Marker(TypedDict):
    """A member of the final panel."""

    feature: str
    relevance: float
    selection_frequency: float
    required: bool
    substitutes: dict[str, float]
    missing: dict[str, float]
    direction: NotRequired[str | None]
    auc: NotRequired[float | None]
    median: NotRequired[dict[str, float | str | None]]
    q_value: NotRequired[float]
    coefficient: NotRequired[float | None]
    term: NotRequired[str | None]


class Stability(TypedDict):
    """How far the folds agree on the panel."""

    nogueira: float
    fold_sizes: list[int]
    selection_frequency: dict[str, float]


class Missingness(TypedDict):
    """Where values are missing, and whether that depends on the class."""

    below_detection: int
    share_by_class: dict[str, float]
    left_out: list[str]
    depends_on_class: bool
    dependent_features: list[str]


class Batches(TypedDict):
    """The classes in each batch, the scores on unseen batches, and markers that track the batch."""

    classes: dict[str, dict[str, int]]
    leave_one_out_mcc: float | None
    mcc_by_batch: dict[str, float | None]
    tracking: dict[str, float]


class Comparison(TypedDict):
    """A baseline's scores, and ours minus its own. Each score also has a key `<score>_interval`."""

    mcc: float
    auc: float
    signal: bool
    mcc_difference: float
    auc_difference: float


class AddedValue(TypedDict):
    """The AUC of the known predictors, the markers, and both, each with `<score>_interval`."""

    covariates: list[str]
    required: list[str]
    covariates_auc: float
    panel_auc: float
    combined_auc: float
    auc_gain: float
    auc_gain_interval: list[float]
    following: dict[str, list[str]]


class Summary(TypedDict):
    """What a nested study found. Each held-out score also has a key `<score>_interval`."""

    format_version: int
    dataset: str
    signal: bool
    panel: list[str]
    size: int
    cost: float
    mcc: float
    mcc_interval: list[float]
    balanced_accuracy: float
    auc: float
    auc_interval: list[float]
    recall: dict[str, float]
    sensitivity: NotRequired[float]
    specificity: NotRequired[float]
    mcc_within_batches: NotRequired[float]
    positive: str | None
    baselines: dict[str, float]
    samples: int
    features: int
    groups: int | None
    classes: dict[str, int]
    class_balance: dict[str, float]
    confusion: list[list[float]]
    missing: int
    missingness: Missingness
    batches: Batches | None
    markers: list[Marker]
    stability: Stability
    curve: list[dict[str, Any]]  # a point has keys for each baseline
    notes: list[str]
    warnings: list[str]
    # Runs of format 1 have none of the following.
    comparisons: dict[str, Comparison]
    compact_size: int
    compact_panel: list[str]
    added_value: AddedValue | None
    annotations: dict[str, str]
    brier: float
    calibration_slope: NotRequired[float]
    calibration_intercept: NotRequired[float]
    prevalence: NotRequired[float]
    ppv: NotRequired[float]
    npv: NotRequired[float]
    operating_point: dict[str, Any] | None
    equation: dict[str, Any] | None
    inputs: list[str]
