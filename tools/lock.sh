#!/usr/bin/env bash
# Rewrites requirements.lock from pyproject.toml. Add --upgrade for the newest versions.
set -euo pipefail
cd "$(dirname "$0")/.."
uv export --quiet --no-emit-project --no-header --all-extras --output-file requirements.lock "$@"
