"""The Lab's page for training a prior."""
