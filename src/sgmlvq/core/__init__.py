"""The mathematics of GMLVQ: the objective, its gradient, training and metrics. Arrays only."""
