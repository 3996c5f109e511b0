"""What the window, the command line and the Python API ask of the model."""
