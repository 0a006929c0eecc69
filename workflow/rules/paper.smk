# The paper's protocol: a path for each fold, its tipping points, Table 1 and Figure 1.


include: "paper_common.smk"


if SCENARIOS:

    include: "scenarios.smk"


if PRIORS:

    rule match_priors:
        """Refuse a prior that names a feature of none of the data sets."""
        input:
            names=expand(STUDY / "data/table.json", dataset=DATASETS),
            stamp=stamps.of("match_priors", PRIORS, BUNDLES),
        output:
            matches=OUT / "paper/priors.json",
        log:
            LOGS / "priors.log",
        benchmark:
            LOGS / "priors.tsv"
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs.of("light"),
        params:
            priors=PRIORS,
            bundles=BUNDLES,
        script:
            "../scripts/match_priors.py"


rule train:
    """Run the three phases, and record the model of every epoch."""
    input:
        table=TABLE,
        splits=STUDY / "folds/repeat-{repeat}/splits.json",
        stamp=stamps.of("train", training, dataset=DATASETS),
    output:
        split=FOLD / "split.json",
        preprocessing=FOLD / "preprocessing.json",
        trace=FOLD / "trace.csv",
        path=FOLD / "path.npz",
    log:
        LOGS / "{dataset}/train-repeat-{repeat}-fold-{fold}.log",
    benchmark:
        LOGS / "{dataset}/train-repeat-{repeat}-fold-{fold}.tsv"
    group:
        needs.group
    conda:
        ENVIRONMENT
    resources:
        **needs.of("training"),
    params:
        training=training,
    script:
        "../scripts/train.py"


rule tipping_points:
    """Test the recorded paths of one repeat. Changing the test reruns no training."""
    input:
        split=expand(FOLD / "split.json", fold=FOLDS, allow_missing=True),
        preprocessing=expand(FOLD / "preprocessing.json", fold=FOLDS, allow_missing=True),
        trace=expand(FOLD / "trace.csv", fold=FOLDS, allow_missing=True),
        path=expand(FOLD / "path.npz", fold=FOLDS, allow_missing=True),
        stamp=stamps.of("tipping_points", tipping_test, dataset=DATASETS),
    output:
        points=expand(FOLD / "tipping.json", fold=FOLDS, allow_missing=True),
    log:
        LOGS / "{dataset}/tipping-repeat-{repeat}.log",
    benchmark:
        LOGS / "{dataset}/tipping-repeat-{repeat}.tsv"
    group:
        "figures"
    conda:
        ENVIRONMENT
    resources:
        **needs.of("light"),
    params:
        test=tipping_test,
    script:
        "../scripts/tipping_points.py"


rule table:
    """Average the runs, and set them beside the paper's."""
    input:
        settings=OUT / "settings.yaml",
        points=expand(FOLD / "tipping.json", dataset=DATASETS, repeat=REPEATS, fold=FOLDS),
        stamp=stamps.of("table"),
    output:
        table=shown(OUT / "table1.csv"),
        runs=shown(OUT / "runs.csv"),
        markdown=shown(OUT / "table1.md"),
        latex=shown(OUT / "table1.tex"),
    log:
        LOGS / "table.log",
    benchmark:
        LOGS / "table.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs.of("light"),
    script:
        "../scripts/table.py"


rule figures:
    """Draw one data set's figures."""
    input:
        **every_fold(RUN_FILES),
        table=TABLE,
        stamp=stamps.of("paper_figures", figure_design, dataset=DATASETS),
    output:
        figures=shown_figures(OUT / "figures/{dataset}", PAPER_FIGURES, "{dataset}"),
    log:
        LOGS / "{dataset}/figures.log",
    benchmark:
        LOGS / "{dataset}/figures.tsv"
    group:
        "figures"
    conda:
        ENVIRONMENT
    resources:
        **needs.of("reporting"),
    params:
        design=figure_design,
    script:
        "../scripts/paper_figures.py"


rule page:
    """Write the self-contained report."""
    input:
        **every_fold(RUN_FILES, dataset=DATASETS),
        settings=OUT / "settings.yaml",
        names=expand(STUDY / "data/table.json", dataset=DATASETS),
        arrays=expand(STUDY / "data/values.npy", dataset=DATASETS),
        sensitivity=[OUT / "sensitivity.svg"] if SCENARIOS else [],
        figures=expand(FIGURES, dataset=DATASETS),
        stamp=stamps.of("page"),
    output:
        page=report(
            OUT / "report.html",
            caption="../captions/page.rst",
            category="Report",
            labels={"study": "paper"},
        ),
    log:
        LOGS / "page.log",
    benchmark:
        LOGS / "page.tsv"
    group:
        "report"
    conda:
        ENVIRONMENT
    resources:
        **needs.of("reporting"),
    script:
        "../scripts/page.py"
