"""Train one fold under the paper's protocol."""

import sys

from job import running

from sgmlvq.core.compiling import kernels
from sgmlvq.study.folder import Study
from sgmlvq.study.paper.training import train_fold

with running(snakemake):
    # numba imports this only to see if there is a BLAS, which takes a quarter of the job's time.
    sys.modules["scipy.linalg"] = None
    kernels()
    del sys.modules["scipy.linalg"]

    repeat, fold = int(snakemake.wildcards.repeat), int(snakemake.wildcards.fold)
    train_fold(Study.around(snakemake.input[0]), repeat, fold, **snakemake.params.training)
