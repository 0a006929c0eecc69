"""The check of a fit's threshold."""

from pathlib import Path

import numpy as np

from sgmlvq.config.study import StudyOptions
from sgmlvq.core.state import Array
from sgmlvq.evaluation.audit.agreement import DisagreementError, expect
from sgmlvq.evaluation.folder import sample_rows
from sgmlvq.evaluation.nested.records import FitFiles, StoredFit
from sgmlvq.evaluation.nested.thresholds import learn_threshold, target_of
from sgmlvq.io.files import reading
from sgmlvq.prediction.predicting import class_named
from sgmlvq.table import Table


def check_threshold(
    folder: Path, fit: StoredFit, table: Table, train: Array, options: StudyOptions
) -> None:
    """Check that the threshold follows from out-of-fold predictions of `train` alone."""
    files, saved = FitFiles.inside(folder), fit.saved
    with reading(files.path):
        record = fit.path["out_of_fold"] if target_of(options) else None
        if record and not np.isin(sample_rows(table, record["samples"]), train).all():
            raise DisagreementError(files.path, "the threshold uses samples that were held out")
        positive = class_named(saved.model.classes, options.positive)
        fresh = learn_threshold(table, record, positive, options)
    stored, wanted = ({"threshold": each and vars(each)} for each in (saved.threshold, fresh))
    expect(files.model, stored, wanted)
