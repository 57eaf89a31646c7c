"""Generates labelled queries about a scan. Scans do not depend on this package."""
