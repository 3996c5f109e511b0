"""The Chains view of the Concept tab."""
