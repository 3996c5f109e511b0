"""The Concept tab."""
