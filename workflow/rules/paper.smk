# The paper's protocol: a path for each fold, its tipping points, Table 1 and Figure 1.


include: "paper_common.smk"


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
    """Test the recorded path. Changing the test reruns no training."""
    input:
        preprocessing=FOLD / "preprocessing.json",
        trace=FOLD / "trace.csv",
        path=FOLD / "path.npz",
        stamp=stamps.of("tipping_points", TEST, dataset=DATASETS),
    output:
        points=FOLD / "tipping.json",
    log:
        LOGS / "{dataset}/tipping-repeat-{repeat}-fold-{fold}.log",
    benchmark:
        LOGS / "{dataset}/tipping-repeat-{repeat}-fold-{fold}.tsv"
    group:
        needs.group
    conda:
        ENVIRONMENT
    resources:
        **needs.of("light"),
    params:
        test=TEST,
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
        table=TABLE,
        folds=expand(FOLD_FILES, repeat=REPEATS, fold=FOLDS, allow_missing=True),
        stamp=stamps.of(
            "paper_figures",
            figure_design,
            redo=lambda wildcards: guard.lacks_figures(OUT, wildcards.dataset),
            dataset=DATASETS,
        ),
    output:
        figures=report(
            directory(OUT / "figures/{dataset}"),
            patterns=["{name}.png"],
            caption="../captions/figure.rst",
            category="Figures",
            subcategory="{dataset}",
            labels={"figure": "{name}"},
        ),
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
        settings=OUT / "settings.yaml",
        tables=expand(TABLE, dataset=DATASETS),
        folds=expand(FOLD_FILES, dataset=DATASETS, repeat=REPEATS, fold=FOLDS),
        figures=expand(OUT / "figures/{dataset}", dataset=DATASETS),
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
