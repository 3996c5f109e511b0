"""How strokes look, wherever they are drawn."""
