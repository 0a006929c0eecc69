# The paper's protocol: a path for each fold, its tipping points, Table 1 and Figure 1.


rule train:
    """Run the three phases, and record the model of every epoch."""
    input:
        plan.table(),
        plan.study().splits("{repeat}"),
    output:
        [FOLD / file for file in PAPER_FOLD],
    log:
        plan.log("train-repeat-{repeat}-fold-{fold}"),
    benchmark:
        plan.log("train-repeat-{repeat}-fold-{fold}", ending="tsv")
    group:
        plan.group
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("training"),
    params:
        code=plan.code("train"),
        training=plan.training,
    script:
        "../scripts/train.py"


rule tipping_points:
    """Test the recorded path. Changing the test reruns no training."""
    input:
        [FOLD / file for file in PAPER_FOLD],
    output:
        FOLD / "tipping.json",
    log:
        plan.log("tipping-repeat-{repeat}-fold-{fold}"),
    benchmark:
        plan.log("tipping-repeat-{repeat}-fold-{fold}", ending="tsv")
    group:
        plan.group
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("tipping_points"),
        test=lambda wildcards: plan.test(),
    script:
        "../scripts/tipping_points.py"


rule table:
    """Average the runs, and set them beside the paper's."""
    input:
        plan.fits,
    output:
        [
            report(
                plan.out / file,
                caption="../captions/table.rst",
                category="Tables",
                labels={"file": file},
            )
            for file in plan.conclusions()
        ],
    log:
        plan.log("table", by_dataset=False),
    benchmark:
        plan.log("table", by_dataset=False, ending="tsv")
    localrule: True
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("table"),
    script:
        "../scripts/table.py"


rule figures:
    """Draw one data set's figures."""
    input:
        lambda wildcards: plan.fold_files(wildcards.dataset),
    output:
        report(
            directory(plan.figures()),
            patterns=["{name}.png"],
            caption="../captions/figure.rst",
            category="Figures",
            subcategory="{dataset}",
            labels={"figure": "{name}"},
        ),
    log:
        plan.log("figures"),
    benchmark:
        plan.log("figures", ending="tsv")
    group:
        "figures"
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("reporting"),
    params:
        code=plan.code("paper_figures"),
        design=lambda wildcards: {
            "title": title(settings, wildcards.dataset),
            "repeats": settings.repeats,
            "folds": settings.folds,
            "window": settings.tipping.window,
        },
    script:
        "../scripts/paper_figures.py"
