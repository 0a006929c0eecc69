"""Tables in memory and on disk, the catalogue of data sets, and downloads."""
