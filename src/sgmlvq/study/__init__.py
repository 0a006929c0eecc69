"""The nested protocol, in which nothing is learned from the fold that is scored."""
