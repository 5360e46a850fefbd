# docs/tasks/deploy-in-a-plant.md says how to use this.
# It has no default secrets: put yours in docker/.env.
name: flameweb

x-flameweb: &flameweb
  image: flameweb:cpu
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  init: true
  restart: unless-stopped
  env_file: [{ path: flameweb.env, required: false }]
  environment: &settings
    FLAMEWEB_DATABASE_URL: postgresql://flameweb:${POSTGRES_PASSWORD:?Set it in docker/.env}@postgres/flameweb
    FLAMEWEB_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in docker/.env}@redis/0
    FLAMEWEB_LOG_FORMAT: json
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-checked: &checked { interval: 60s, timeout: 30s, start_period: 60s }

services:
  web:
    <<: *flameweb
    command: [serve, --web-only, --host, 0.0.0.0]
    ports: ["${FLAMEWEB_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  cpu-worker:
    <<: *flameweb
    command: [worker, cpu]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, cpu] }

  infer-worker:
    <<: *flameweb
    command: [worker, infer]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, infer] }

  gpu-worker:
    <<: *flameweb
    profiles: [gpu]
    image: flameweb:cuda
    build: { context: .., dockerfile: docker/Dockerfile, target: cuda }
    command: [worker, gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, gpu] }

  # Trains on the CPU, for a server with no GPU.
  training-worker:
    <<: *flameweb
    profiles: [no-gpu]
    command: [worker, gpu]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, gpu] }

  scheduler:
    <<: *flameweb
    command: [scheduler]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, scheduler] }

  monitor:
    <<: *flameweb
    command: [monitor]
    cpu_shares: 4096 # cameras come before training
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, monitor] }

  opcua:
    <<: *flameweb
    profiles: [opcua]
    command: [opcua]
    hostname: flameweb-opcua # the certificate names the machine
    environment:
      <<: *settings
      FLAMEWEB_OPCUA_URL: opc.tcp://0.0.0.0:4840
    ports: ["${FLAMEWEB_OPCUA_LISTEN:-127.0.0.1:4840}:4840"]
    volumes: [data:/data, ./certificates:/certificates:ro]
    healthcheck: { <<: *checked, test: [CMD, flameweb, health, opcua] }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: flameweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}
    command: [postgres, -c, max_connections=200]
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: { interval: 5s, test: [CMD, pg_isready, --host, 127.0.0.1, --username, flameweb] }

  # It keeps nothing: a lost message is sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in docker/.env}
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in docker/.env}"]
    healthcheck: { interval: 5s, test: [CMD, redis-cli, ping] }

volumes:
  data:
  database:
