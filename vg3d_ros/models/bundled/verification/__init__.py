"""Checks the parts of a description against detected objects, with rules instead of learned scores."""
