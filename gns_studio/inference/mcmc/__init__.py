"""Metropolis-Hastings over whole parses."""
