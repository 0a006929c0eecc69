"""The hyper-parameters of the paper's procedure, and of its test for tipping points."""

from dataclasses import dataclass

from sgmlvq.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """The model's form, the optimiser, and when each phase ends; see `config.yaml`."""

    rank: int | None = 3
    diagonal: bool = False
    prototypes_per_class: int | tuple[int, ...] = 1
    slope: float = 4.0
    regularization: float = 0.0
    penalty: str = "rational"
    width: float = 0.1
    learning_rate: float = 0.01
    batch_size: int | None = 32
    max_epochs: int = 500
    patience: int = 20
    cost_tolerance: float = 0.0001
    mcc_tolerance: float = 0.002
    gamma_step: float = 0.0002

    def __post_init__(self) -> None:
        for name in ("learning_rate", "max_epochs", "patience", "gamma_step"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above zero, or training cannot advance.")


@dataclass(frozen=True)
class Test:
    """The test's settings. A level is a tolerated loss, in percent of the original MCC."""

    levels: tuple[float, ...] = (0, 5, 10)
    window: int = 20
    alpha: float = 0.01
