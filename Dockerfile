# Debian 12 has the client for PostgreSQL 15. Backups need it to match the server in compose.yaml.
FROM python:3.11-slim-bookworm AS base

FROM base AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/brier-cup \
    && /opt/brier-cup/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home brier \
    && install --directory --owner brier --group brier /data
COPY --from=build /opt/brier-cup /opt/brier-cup
ENV PATH=/opt/brier-cup/bin:$PATH BRIER_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# Loopback in a container is out of the host's reach, so publish the port on the host's loopback.
CMD ["brier-cup", "serve", "--bind", "0.0.0.0:8000"]
