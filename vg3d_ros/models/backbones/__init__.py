"""Sparse backbones. Each maps a sparse tensor to a feature pyramid."""
