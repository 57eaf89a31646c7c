"""Trains each model family from a YAML recipe."""
