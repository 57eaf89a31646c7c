"""Labelled scans with descriptions of their objects: ScanNet's, a user's site, and simulated rooms."""
