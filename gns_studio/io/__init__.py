"""Read and write pictures, stroke files, tables and sessions."""
