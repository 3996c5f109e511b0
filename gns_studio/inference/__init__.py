"""From an image to the programs that could have drawn it."""
