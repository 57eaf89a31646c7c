"""Figures and the web viewer."""
