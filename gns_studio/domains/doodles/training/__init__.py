"""Learning a model of doodles from sketches."""
