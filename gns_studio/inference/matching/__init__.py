"""Bend one character onto another, and score the fit."""
