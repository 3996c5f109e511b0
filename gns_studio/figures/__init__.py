"""How strokes look, wherever they are drawn, and everything that is exported."""
