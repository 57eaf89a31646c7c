"""Measures any weights on a labelled dataset, under the papers' protocols."""
