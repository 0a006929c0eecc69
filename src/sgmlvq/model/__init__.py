"""One fit and its predictions: preprocessing, selection, tuning and the saved model."""
