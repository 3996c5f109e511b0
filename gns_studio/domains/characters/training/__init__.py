"""Train each part of a model of characters."""
