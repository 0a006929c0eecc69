# What the rules of both protocols share.

from sgmlvq.store.folder import figure_files


def shown_figures(folder, names, subcategory):
    """Return the files of these figures, with each PNG marked for Snakemake's own report."""
    where = {"caption": "../captions/figure.rst", "category": "Figures", "subcategory": subcategory}
    shown = lambda file: report(file, labels={"figure": file.stem}, **where)
    return [shown(file) if file.suffix == ".png" else file for file in figure_files(folder, names)]
