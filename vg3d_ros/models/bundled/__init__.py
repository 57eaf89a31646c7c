"""The default model: one U-Net, a query parser and a relation scorer, whose ranking both papers' heads refine."""
