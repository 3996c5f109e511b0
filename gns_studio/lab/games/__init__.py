"""The trials and the scores of the two games."""
