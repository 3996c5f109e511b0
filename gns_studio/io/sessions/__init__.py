"""What a session holds, and its HDF5 file."""
