"""How well the folds agree on the panel."""

from collections import Counter
from collections.abc import Collection, Sequence


def frequencies(panels: Sequence[Collection[str]]) -> dict[str, float]:
    """Return the share of panels that has each feature, the most frequent first."""
    counts = Counter(name for panel in panels for name in panel)
    return {
        name: counts[name] / len(panels) for name in sorted(counts, key=lambda n: (-counts[n], n))
    }


def nogueira(panels: Sequence[Collection[str]], n_features: int) -> float | None:
    """Return the index of Nogueira, Sechidis and Brown: 1 for equal panels, 0 for random ones.

    If every panel is empty, nothing was selected that could be stable, and there is no index.
    """
    if not any(panels):
        return None
    shares = frequencies(panels).values()
    size = sum(shares)
    observed = len(panels) / (len(panels) - 1) * sum(share * (1 - share) for share in shares)
    return 1 - observed / (size * (1 - size / n_features)) if observed else 1.0
