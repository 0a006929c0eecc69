# From a file or an address to one stored table, and its splits.


if not plan.flat:

    rule download:
        """Fetch one file. This runs on the submitting host, since compute nodes are often offline."""
        output:
            plan.out / "downloads" / "{dataset}" / "{file}",
        log:
            plan.log("download-{file}"),
        benchmark:
            plan.log("download-{file}", ending="tsv")
        localrule: True
        conda:
            "../../envs/sgmlvq.yaml"
        threads: 1
        resources:
            **plan.needs("reading"),
        params:
            checksum=plan.pinned,
        script:
            "../scripts/download.py"

    rule preprocess:
        """Parse a table once, for all folds. Nothing is learned from it here."""
        input:
            plan.downloads,
        output:
            plan.table(),
        log:
            plan.log("preprocess"),
        benchmark:
            plan.log("preprocess", ending="tsv")
        group:
            "reading"
        conda:
            "../../envs/sgmlvq.yaml"
        threads: 1
        resources:
            **plan.needs("reading"),
        params:
            code=plan.code("preprocess"),
            source=plan.source,
        script:
            "../scripts/preprocess.py"


rule split:
    """Assign the samples to folds. Each repeat has its own file, so adding one reruns no other."""
    input:
        plan.table(),
    output:
        plan.study().splits("{repeat}"),
    log:
        plan.log("split-repeat-{repeat}"),
    benchmark:
        plan.log("split-repeat-{repeat}", ending="tsv")
    localrule: True
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("split"),
        design=lambda wildcards: {
            "folds": settings.folds,
            "seed": settings.seed + int(wildcards.repeat),
        },
    script:
        "../scripts/split.py"
