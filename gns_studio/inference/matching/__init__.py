"""Bend one drawing onto another, and score the fit."""
