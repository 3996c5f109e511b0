"""Fit the parts of the model that `calibrate` and `fit` make."""
