"""The formats of a pen's strokes."""
