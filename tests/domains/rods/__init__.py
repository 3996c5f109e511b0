"""A second domain, which the tests put beside the characters."""
