# PostgreSQL, the bot and its workers. Put your tokens in .env, with two more lines:
#   POSTGRES_PASSWORD=...     make each with `openssl rand -hex 32`
#   COUNCIL_SECRET_KEY=...    keep a copy: without it the database cannot be read
# Then: docker compose up --detach --build

x-council: &council
  build: .
  env_file: .env
  environment:
    COUNCIL_DATA_DIR: /data
    COUNCIL_DATABASE_URL: postgresql://council:${POSTGRES_PASSWORD:?set it in .env}@postgres/council
    COUNCIL_SECRET_KEY: ${COUNCIL_SECRET_KEY:?set it in .env}
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # Longer than COUNCIL_GRACE_SECONDS.
  stop_grace_period: 40s

services:
  bot:
    <<: *council
    command: run

  worker:
    <<: *council
    command: worker
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: council
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      # Over TCP, because the server that first creates the database listens on its socket alone.
      test: pg_isready --host 127.0.0.1 --username council
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  postgres:
