"""The type prior, the image model and their weights."""
