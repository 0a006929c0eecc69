"""Feature selection: from a training set and constraints to a model for each panel size."""
