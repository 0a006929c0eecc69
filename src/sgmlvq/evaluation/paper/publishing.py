"""Table 1 as files: CSV, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from sgmlvq.config.run import Settings
from sgmlvq.evaluation.paper.comparison import ABOVE, BELOW, Comparison, compare
from sgmlvq.evaluation.paper.table import collect_runs, table1
from sgmlvq.io.files import write_csv, write_text

FILES = ("table1.csv", "runs.csv", "table1.md", "table1.tex")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    ABOVE: r"$\uparrow$",
    BELOW: r"$\downarrow$",
}


def as_markdown(comparison: Comparison) -> str:
    """Return a table whose columns also line up as plain text."""
    table = tabulate(comparison.rows, comparison.header, "github", disable_numparse=True)
    return "\n".join([table, "", *(f"- {note}" for note in comparison.notes), ""])


def as_latex(comparison: Comparison) -> str:
    """Return a `table` environment that needs only the package graphicx."""

    def escaped(text: str) -> str:
        return re.sub("--", "-{}-", text.translate(str.maketrans(_LATEX)))

    header, *rows = (
        " & ".join(map(escaped, line)) + r" \\" for line in (comparison.header, *comparison.rows)
    )
    columns = "ll" + "c" * (len(comparison.header) - 2)
    lines = [
        r"\begin{table}",
        r"\resizebox{\textwidth}{!}{% needs \usepackage{graphicx}",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}}",
        rf"\caption{{{escaped(' '.join(comparison.notes))}}}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def write_table1(
    settings: Settings, points: Sequence[Path], table: Path, runs: Path, markdown: Path, latex: Path
) -> None:
    """Average the folds' tipping points, and write the runs and Table 1 in its three formats."""
    rows = collect_runs(points, settings)
    means = table1(rows)
    comparison = compare(means, settings)
    write_csv(runs, rows)
    write_csv(table, means)
    write_text(markdown, as_markdown(comparison))
    write_text(latex, as_latex(comparison))
