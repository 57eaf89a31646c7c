"""Rigid transforms, boxes, voxel hashing and normals, on NumPy arrays."""
