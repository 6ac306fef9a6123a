# One image for the webserver, the daemon, the code location and runs. From the repository root:
#   docker build --file docker/Dockerfile --tag corpus-assets:0.1.0 .

# The full image has compilers, for platforms where a dependency has no wheel.
FROM python:3.11.14-bookworm AS build
WORKDIR /src
COPY README.md constraints.txt pyproject.toml ./
COPY corpus_assets corpus_assets
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres,k8s,ray]'

FROM python:3.11.14-slim-bookworm
# numba would cache beside the code, which this user cannot write to.
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DAGSTER_HOME=/opt/dagster/dagster_home \
    NUMBA_CACHE_DIR=/cache/numba \
    HF_HOME=/cache/huggingface \
    TMPDIR=/scratch \
    DAGSTER_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    RAY_USAGE_STATS_ENABLED=0
# A new Docker volume takes the owner of the folder that it is mounted on.
RUN groupadd --gid 10001 corpus \
    && useradd --uid 10001 --gid 10001 --create-home corpus \
    && mkdir -p /opt/dagster/dagster_home/storage /cache /scratch \
    && chown -R 10001:10001 /opt/dagster /cache /scratch
COPY --from=build /opt/venv /opt/venv
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/corpus
CMD ["corpus", "--help"]
