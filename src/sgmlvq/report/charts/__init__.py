"""Each plot, drawn on given axes from plain arrays: shared by the report and `sgmlvq.plots`."""
