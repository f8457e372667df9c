# docs/deployment.md has the steps. Only the API is published.
name: rotome

x-rotome: &rotome
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    ROTOME_DATABASE_URL: postgresql://rotome@postgres/rotome
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in a .env file}
    ROTOME_BROKER_URL: redis://redis:6379/0
    ROTOME_WORKERS: ${ROTOME_WORKERS:-}
    ROTOME_RETENTION_DAYS: ${ROTOME_RETENTION_DAYS:-}
  volumes:
    - rotome:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  api:
    <<: *rotome
    command: [serve, --host, 0.0.0.0]
    ports:
      - ${ROTOME_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *rotome
    command: [worker]
    healthcheck:
      test: [CMD, rotome, worker, --check]
      interval: 60s
      start_period: 60s
      start_interval: 5s

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # It carries only signals, so there is nothing to save.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: rotome
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rotome]
      interval: 5s

volumes:
  rotome:
  postgres:
