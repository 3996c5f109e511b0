"""Train a prior by gradient, on Omniglot or on a user's strokes."""
