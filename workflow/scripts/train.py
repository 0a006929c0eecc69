"""Train one fold under the paper's protocol."""

import sys

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.config.paper import PaperOptions
from sgmlvq.core.compiling import kernels
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.paper.training import train_fold

with running(snakemake):
    # numba imports this only to see if there is a BLAS, which takes a quarter of the job's time.
    sys.modules["scipy.linalg"] = None
    kernels()
    del sys.modules["scipy.linalg"]

    repeat, fold = int(snakemake.wildcards.repeat), int(snakemake.wildcards.fold)
    study, given = Study.around(snakemake.input[0]), snakemake.params.training
    stop = given["stop"] and TippingTest(**given["stop"])
    train_fold(study, repeat, fold, PaperOptions(**given["paper"]), given["stand_in"], stop)
