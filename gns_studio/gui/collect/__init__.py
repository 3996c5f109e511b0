"""Collecting drawings from participants."""
