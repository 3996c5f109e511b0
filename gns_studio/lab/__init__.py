"""Training and experiments."""
