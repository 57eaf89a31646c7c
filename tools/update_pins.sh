#!/usr/bin/env bash
# Rewrites requirements/pinned.txt with the latest release of each library that resolves on each supported Python.
set -euo pipefail
cd "$(dirname "$0")/.."
./run true
{
  echo "# The versions that ./run installs, written by tools/update_pins.sh. pyproject.toml has the supported ranges."
  # setuptools is left to requirements/ros-wheels.txt, which needs an earlier release.
  .venv-uv/bin/uv pip compile --quiet --universal --python-version 3.10 --no-header --no-annotate \
    --no-emit-package setuptools pyproject.toml --extra train --group dev --group spconv-cpu
} >requirements/pinned.new
mv requirements/pinned.new requirements/pinned.txt
