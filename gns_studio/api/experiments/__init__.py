"""The Lab's experiments, each a generator of records."""
