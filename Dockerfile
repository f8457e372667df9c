FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/rotome uv sync --locked --no-dev --no-editable --no-cache

FROM python:3.12-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ncbi-blast+ mmseqs2 \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --create-home rotome \
    && install --directory --owner rotome /data
COPY --from=build /opt/rotome /opt/rotome
ENV PATH=/opt/rotome/bin:$PATH ROTOME_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
USER rotome
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rotome"]
CMD ["serve", "--host", "0.0.0.0"]
