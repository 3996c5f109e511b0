"""Try it yourself: the pages on which the user plays."""
