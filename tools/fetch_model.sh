#!/usr/bin/env bash
# Puts llama.cpp and a small model in .cache/, for `pytest -m real_model`.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p .cache

if [ ! -x .cache/llama/bin/llama-server ]; then
    micromamba create --quiet --yes --prefix "$PWD/.cache/llama" -c conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f .cache/model.gguf ]; then
    env -u UV_NO_SYNC uv run --quiet --isolated --no-project \
        --with-requirements tools/to_gguf.lock python tools/to_gguf.py \
        HuggingFaceTB/SmolLM2-135M-Instruct .cache/model.part
    mv .cache/model.part .cache/model.gguf
fi
