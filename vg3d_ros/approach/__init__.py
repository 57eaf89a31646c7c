"""Poses from which a mobile robot can reach an object."""
