# Variants of the paper's experiment. A fold takes less time than starting a job, so these jobs
# have several folds each.


wildcard_constraints:
    scenario=r"[\w.-]+",


rule train_scenario:
    """Train the folds of one repeat. A scenario that only changes the test has no such job."""
    input:
        table=TABLE,
        splits=STUDY / "folds/repeat-{repeat}/splits.json",
        stamp=stamps.of("train_scenario", training, scenario=SCENARIOS, dataset=DATASETS),
    output:
        split=expand(SCENARIO_FOLD / "split.json", fold=FOLDS, allow_missing=True),
        preprocessing=expand(SCENARIO_FOLD / "preprocessing.json", fold=FOLDS, allow_missing=True),
        trace=expand(SCENARIO_FOLD / "trace.csv", fold=FOLDS, allow_missing=True),
        path=expand(SCENARIO_FOLD / "path.npz", fold=FOLDS, allow_missing=True),
    log:
        LOGS / "{dataset}/{scenario}/train-repeat-{repeat}.log",
    benchmark:
        LOGS / "{dataset}/{scenario}/train-repeat-{repeat}.tsv"
    group:
        needs.group
    conda:
        ENVIRONMENT
    resources:
        **needs.of("training", times=len(FOLDS)),
    params:
        training=training,
    script:
        "../scripts/train_scenario.py"


rule score_scenario:
    """Find the tipping points of all of a scenario's folds on one data set."""
    input:
        unpack(tested_paths),
        table=TABLE,
        stamp=stamps.of(
            "score_scenario",
            training,
            tipping_test,
            scenario=SCENARIOS,
            dataset=DATASETS,
        ),
    output:
        points=expand(
            SCENARIO_FOLD / "tipping.json", repeat=REPEATS, fold=FOLDS, allow_missing=True
        ),
    log:
        LOGS / "{dataset}/{scenario}/tipping.log",
    benchmark:
        LOGS / "{dataset}/{scenario}/tipping.tsv"
    conda:
        ENVIRONMENT
    resources:
        **needs.of("reporting"),
    params:
        test=tipping_test,
        unseen=lambda wildcards: settings.scenarios[wildcards.scenario].unseen,
    script:
        "../scripts/score_scenario.py"


rule sensitivity:
    """Write Table 1 for every scenario, and draw them side by side."""
    input:
        settings=OUT / "settings.yaml",
        points=expand(
            SCENARIO_FOLD / "tipping.json",
            scenario=SCENARIOS,
            dataset=DATASETS,
            repeat=REPEATS,
            fold=FOLDS,
        ),
        stamp=stamps.of("sensitivity"),
    output:
        table=shown(OUT / "sensitivity.csv"),
        png=report(
            OUT / "sensitivity.png",
            caption="../captions/sensitivity.rst",
            category="Figures",
            labels={"figure": "sensitivity"},
        ),
        svg=OUT / "sensitivity.svg",
    log:
        LOGS / "sensitivity.log",
    benchmark:
        LOGS / "sensitivity.tsv"
    conda:
        ENVIRONMENT
    resources:
        **needs.of("reporting"),
    script:
        "../scripts/sensitivity.py"
