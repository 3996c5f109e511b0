"""Handwritten characters: their GNS prior, comparison priors and data."""
