# What every run ends in, under either protocol: its settings, its report and its provenance.


rule save_settings:
    """Write the effective settings."""
    output:
        plan.root() / "settings.yaml",
    log:
        plan.log("settings", by_dataset=plan.nested),
    benchmark:
        plan.log("settings", by_dataset=plan.nested, ending="tsv")
    localrule: True
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("save_settings"),
        text=lambda wildcards: settings_text(settings, plan.names(wildcards)),
    script:
        "../scripts/save_settings.py"


rule page:
    """Write the self-contained report."""
    input:
        plan.findings,
    output:
        report(
            plan.root() / "report.html",
            caption="../captions/page.rst",
            category="Report",
            labels={"study": plan.label()},
        ),
    log:
        plan.log("page", by_dataset=plan.nested),
    benchmark:
        plan.log("page", by_dataset=plan.nested, ending="tsv")
    group:
        "report"
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("reporting"),
    params:
        code=plan.code("page"),
    script:
        "../scripts/page.py"


rule provenance:
    """Record what the run was made from, and a checksum of each of its files."""
    input:
        plan.artifacts,
    output:
        plan.root() / "provenance.json",
    log:
        plan.log("provenance", by_dataset=plan.nested),
    benchmark:
        plan.log("provenance", by_dataset=plan.nested, ending="tsv")
    localrule: True
    conda:
        "../../envs/sgmlvq.yaml"
    threads: 1
    resources:
        **plan.needs("light"),
    params:
        code=plan.code("provenance"),
        origin=plan.origin,
    script:
        "../scripts/provenance.py"
