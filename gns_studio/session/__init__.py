"""The document that a window edits."""
