# docs/deploying.md is the guide. Settings come from .env, which must set POSTGRES_PASSWORD.
name: brier-cup

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  env_file:
    - path: .env
      required: false
  environment:
    BRIER_DATA_DIR: /data
    DATABASE_URL: postgres://brier:${POSTGRES_PASSWORD:?set it in .env}@postgres/brier
    REDIS_URL: redis://redis:6379/0
  extra_hosts: ["host.docker.internal:host-gateway"] # for a model that is served on the host
  volumes:
    - data:/data
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &pruned
    driver: local
    options: { max-size: 10m, max-file: "5" }

# Passes when the check that is named after it passes at /api/ready.
x-ready: &ready |
  import http.client, json, sys
  web = http.client.HTTPConnection("web", 8000, timeout=8)
  web.request("GET", "/api/ready", headers={"Host": "localhost"})
  check = json.load(web.getresponse())["checks"][sys.argv[1]]
  sys.exit(0 if check["ok"] else check["detail"])

x-probe: &probe
  interval: 30s
  timeout: 10s
  start_period: 2m

services:
  migrate:
    <<: *app
    command: [brier-cup, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *app
    command: [brier-cup, serve, --only, web, --bind, "0.0.0.0:8000"]
    ports:
      - 127.0.0.1:${WEB_PORT:-8000}:8000
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/api/health")

  workers:
    <<: *app
    command: [brier-cup, serve, --only, workers]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ready, workers]

  beat:
    <<: *app
    command: [brier-cup, serve, --only, beat]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ready, scheduler]

  postgres:
    image: postgres:15-bookworm
    command: [postgres, -c, max_connections=300] # a busy `workers` can hold about 80
    restart: unless-stopped
    environment:
      POSTGRES_USER: brier
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 128m
    logging: *pruned
    healthcheck:
      # Over TCP, because the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brier]
      interval: 5s
      retries: 24

  redis:
    image: redis:7
    restart: unless-stopped
    # What is due is in the database, so the queues need not outlive a restart.
    command: [redis-server, --save, ""]
    tmpfs: [/data]
    logging: *pruned
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
