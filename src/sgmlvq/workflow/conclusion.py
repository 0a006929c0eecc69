"""The last lines of a run."""

from sgmlvq.evaluation import provenance
from sgmlvq.io.files import read_json
from sgmlvq.workflow.plan import Plan


def conclusion(plan: Plan) -> str:
    """Return Table 1, or each data set's verdict, and where the report is."""
    parts = []
    for root in plan.roots():
        if not (root / provenance.FILE).exists():  # Snakemake was asked for single files.
            continue
        if plan.nested:
            from sgmlvq.evaluation.nested.verdict import verdict

            lines = [] if plan.flat else [root.name]
            lines += verdict(read_json(root / "summary.json"))
        else:
            lines = (root / "table1.md").read_text("utf-8").splitlines()
        parts.append("\n".join([*lines, f"Report: {root / 'report.html'}"]))
    return "\n\n".join(parts)
