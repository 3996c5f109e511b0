"""The Imagine tab."""
