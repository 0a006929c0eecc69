"""The sections of a nested study's report, one in each file."""
