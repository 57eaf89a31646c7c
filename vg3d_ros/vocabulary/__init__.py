"""The words that queries may use, and the inputs that each needs."""
