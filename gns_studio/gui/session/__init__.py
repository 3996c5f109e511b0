"""The session in the window: its list, its file, and what goes in and out of it."""
