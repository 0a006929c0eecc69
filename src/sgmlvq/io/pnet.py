"""The P-NET prostate cohort (Armenia et al. 2018; Elmarakeby et al. 2021), from its five files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from sgmlvq.io.catalogue import CODING_GENES, COPY_NUMBERS, LISTED_GENES, MUTATIONS, RESPONSES
from sgmlvq.table import Table


def load_pnet(paths: Mapping[str, Path]) -> Table:
    """Return three 0/1 columns for each gene: mutated, deeply deleted and highly amplified.

    Samples must have a label and be in both matrices. Genes must be in either matrix, and on both
    the list of coding genes and that of expressed or cancer genes.
    """
    mutations = pd.read_csv(paths[MUTATIONS], index_col=0)
    copies = pd.read_csv(paths[COPY_NUMBERS], index_col=0)
    responses = pd.read_csv(paths[RESPONSES], index_col=0).iloc[:, 0].dropna()
    coding = pd.read_csv(paths[CODING_GENES], sep="\t", header=None)[3]
    on_both = set(coding) & set(pd.read_csv(paths[LISTED_GENES])["genes"])
    samples = sorted(set(mutations.index) & set(copies.index) & set(responses.index))
    genes = sorted({*mutations.columns, *copies.columns} & on_both)
    counts, changes = (
        matrix.reindex(index=samples, columns=genes).to_numpy(np.float32)
        for matrix in (mutations, copies)
    )
    events = {"mutated": counts >= 1, "deleted": changes == -2, "amplified": changes == 2}
    values = np.stack(list(events.values()), axis=2).reshape(len(samples), -1)
    return Table(
        samples=tuple(samples),
        features=tuple(f"{gene} {event}" for gene in genes for event in events),
        values=values.astype(np.float32),
        labels=tuple("metastatic" if responses[name] else "primary" for name in samples),
    )
