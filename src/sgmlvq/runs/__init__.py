"""What the runs of both protocols share: their folders, splits, settings and provenance."""
