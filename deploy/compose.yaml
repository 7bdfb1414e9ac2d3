# Surehook with its own Postgres and Redis, on one machine. See docs/deployment.md.
name: surehook

services:
  surehook:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # Any other SUREHOOK_ or OTEL_ variable may go in this file too.
    env_file:
      - path: .env
        required: false
    environment:
      SUREHOOK_DATABASE_URL: postgres://surehook:${POSTGRES_PASSWORD:?put it in deploy/.env, from openssl rand -hex 24}@postgres/surehook
      SUREHOOK_REDIS_URL: redis://redis:6379
      SUREHOOK_SECRET_KEY: ${SUREHOOK_SECRET_KEY:?put it in deploy/.env, from openssl rand -base64 32}
      SUREHOOK_PUBLIC_URL: ${SUREHOOK_PUBLIC_URL:-http://127.0.0.1:8071}
      SUREHOOK_METRICS_LISTEN: :8073
    ports:
      - 127.0.0.1:8071:8071
      - 127.0.0.1:8073:8073
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Long enough to finish and record the slowest attempt.
    stop_grace_period: 100s
    restart: unless-stopped

  postgres:
    image: postgres:17
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: surehook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Uses TCP, because the image's temporary initialization server listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=surehook]
      interval: 2s
      start_period: 2m
    restart: unless-stopped

  # Redis holds only notifications that Postgres can recreate, so persistence is off.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]
    restart: unless-stopped

volumes:
  postgres:
