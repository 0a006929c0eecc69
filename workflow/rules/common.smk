# What the rules of both protocols share.

from sgmlvq.runs.folder import figure_files


def shown_figures(folder, names, subcategory):
    """Return the files of these figures, with each PNG marked for Snakemake's own report."""
    where = {"category": "Figures", "subcategory": subcategory}
    return [
        (
            report(file, "../captions/figure.rst", labels={"figure": file.stem}, **where)
            if file.suffix == ".png"
            else file
        )
        for file in figure_files(folder, names)
    ]
