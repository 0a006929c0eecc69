"""Table 1 as files: CSV, Markdown and LaTeX."""

import re
from pathlib import Path

from sgmlvq.evaluation.paper.comparison import ABOVE, BELOW, Comparison, compare
from sgmlvq.evaluation.paper.table import collect_runs, table1
from sgmlvq.evaluation.settings import read_settings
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


def markdown(comparison: Comparison) -> str:
    """Return a table whose columns also line up as plain text."""
    lines = [comparison.header, *comparison.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    table = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
    return "\n".join([*table, "", *(f"- {note}" for note in comparison.notes), ""])


def latex(comparison: Comparison) -> str:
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


def publish(results: Path, target: Path) -> None:
    """Average the folds of the run in `results`, and write `FILES` into `target`."""
    settings = read_settings(results)
    runs = collect_runs(results, settings)
    table = table1(runs)
    comparison = compare(table, settings)
    write_csv(target / "runs.csv", runs)
    write_csv(target / "table1.csv", table)
    write_text(target / "table1.md", markdown(comparison))
    write_text(target / "table1.tex", latex(comparison))
