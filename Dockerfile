FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY requirements.lock pyproject.toml README.md ./
COPY adapters adapters
COPY bot bot
COPY engine engine
COPY migrations migrations
# The lock pins the development tools too, so here it only constrains the versions.
RUN uv venv /opt/council \
 && uv pip install --python /opt/council --compile-bytecode --constraints requirements.lock ".[postgres]"

FROM python:3.11-slim
RUN useradd --system --uid 10001 council && install -d -o council -m 700 /data
COPY --from=build /opt/council /opt/council
ENV PATH=/opt/council/bin:$PATH COUNCIL_DATA_DIR=/data
USER council
WORKDIR /data
VOLUME /data
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f\"http://127.0.0.1:{os.environ.get('COUNCIL_HEALTH_PORT') or 8471}/healthz\", timeout=5)"]
ENTRYPOINT ["council"]
CMD ["run"]
