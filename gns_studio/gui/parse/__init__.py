"""The Parse tab."""
