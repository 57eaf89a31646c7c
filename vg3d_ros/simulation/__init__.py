"""Procedural rooms, a virtual depth scanner and generated queries: the training data of the bundled weights."""
