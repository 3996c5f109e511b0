"""The Chains view of the Parse tab."""
