"""Trains the bundled model on simulated scans, and optionally on a user's site."""
