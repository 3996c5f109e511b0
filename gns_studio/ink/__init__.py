"""Drawings, splines, the renderer and its compiled kernels."""
