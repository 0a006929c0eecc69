# The nested protocol: a fit for each outer fold, a final one, and what they show.


rule fit_fold:
    """Learn a panel, and the baselines', from one outer training part."""
    input:
        plan.table(),
        plan.study().splits("{repeat}"),
    output:
        [FOLD / file for file in NESTED_FOLD],
    log:
        plan.log("fit-repeat-{repeat}-fold-{fold}"),
    benchmark:
        plan.log("fit-repeat-{repeat}-fold-{fold}", ending="tsv")
    group:
        plan.group
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("training"),
    params:
        code=plan.code("fit_fold"),
        options=lambda wildcards: plain(settings.study(plan.name(wildcards))),
    script:
        "../scripts/fit_fold.py"


rule fit_final:
    """Learn the model that users keep, from all samples."""
    input:
        plan.table(),
    output:
        [plan.root() / file for file in NESTED_FIT],
    log:
        plan.log("fit-final"),
    benchmark:
        plan.log("fit-final", ending="tsv")
    group:
        plan.group
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("training"),
    params:
        code=plan.code("fit_final"),
        options=lambda wildcards: plain(settings.study(plan.name(wildcards))),
        seed=settings.seed,
        positive=lambda wildcards: settings.study(plan.name(wildcards)).positive,
    script:
        "../scripts/fit_final.py"


rule fit_without_batches:
    """Leave each batch out in turn."""
    input:
        plan.table(),
    output:
        plan.study().batch_fits,
    log:
        plan.log("fit-without-batches"),
    benchmark:
        plan.log("fit-without-batches", ending="tsv")
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("reporting"),
    params:
        code=plan.code("fit_without_batches"),
        options=lambda wildcards: plain(settings.study(plan.name(wildcards))),
        seed=settings.seed,
    script:
        "../scripts/fit_without_batches.py"


rule summarise:
    """Score the held-out predictions."""
    input:
        plan.fits,
    output:
        [
            report(
                plan.root() / file,
                caption="../captions/summary.rst",
                category="Tables",
                subcategory=plan.label(),
                labels={"file": file},
            )
            for file in plan.conclusions()
        ],
    log:
        plan.log("summarise"),
    benchmark:
        plan.log("summarise", ending="tsv")
    group:
        "report"
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("reporting"),
    params:
        code=plan.code("summarise"),
    script:
        "../scripts/summarise.py"


rule figures:
    """Draw the study's figures."""
    input:
        plan.fits,
        plan.root() / "summary.json",
    output:
        report(
            directory(plan.figures()),
            patterns=["{name}.png"],
            caption="../captions/figure.rst",
            category="Figures",
            subcategory=plan.label(),
            labels={"figure": "{name}"},
        ),
    log:
        plan.log("figures"),
    benchmark:
        plan.log("figures", ending="tsv")
    group:
        "report"
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("reporting"),
    params:
        code=plan.code("nested_figures"),
    script:
        "../scripts/nested_figures.py"


rule overview:
    """Set the data sets side by side."""
    input:
        [root / "summary.json" for root in plan.roots()],
    output:
        plan.overview(),
    log:
        plan.log("overview", by_dataset=False),
    benchmark:
        plan.log("overview", by_dataset=False, ending="tsv")
    localrule: True
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("overview"),
    script:
        "../scripts/overview.py"
