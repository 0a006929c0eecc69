"""The mathematics: cost and gradient, the two paths, tipping points. Arrays only."""
