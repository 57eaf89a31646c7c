"""For pip; the metadata is in pyproject.toml. colcon builds with CMakeLists.txt."""

from setuptools import setup

setup()
