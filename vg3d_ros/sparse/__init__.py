"""Sparse voxel sets and the layers that act on them."""
