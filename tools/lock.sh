#!/usr/bin/env bash
# Rewrites the pins of the project and of to_gguf.py. Add --upgrade for the newest versions.
set -euo pipefail
cd "$(dirname "$0")/.."
uv export --quiet --no-emit-project --no-header --all-extras --output-file requirements.lock "$@"
uv pip compile --quiet --no-header --no-annotate --generate-hashes --universal tools/to_gguf.py \
    --constraints requirements.lock --output-file tools/to_gguf.lock "$@"
