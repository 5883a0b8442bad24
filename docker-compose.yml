# Temporal on PostgreSQL, its UI, the simulated clouds and a worker: docker compose up --detach --build
# deploy/clouds.yml turns it to the real clouds. Nothing here authenticates callers, so every port is on loopback.
name: slipway

x-often: &often
  interval: 5s
  timeout: 10s
  retries: 24

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17.6-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-temporal}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *often
      # By TCP, since the server that the image runs while it initialises answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]

  schema:
    image: temporalio/admin-tools:1.32.1
    command: [sh, /schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-temporal}
    volumes:
      - ./deploy/schema.sh:/schema.sh:ro
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-temporal}
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yml
    volumes:
      - ./deploy/temporal.yml:/etc/temporal/dynamic.yml:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      <<: *often
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      schema: {condition: service_completed_successfully}

  namespace:
    image: temporalio/admin-tools:1.32.1
    command: [sh, /namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy/namespace.sh:/namespace.sh:ro
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
    depends_on:
      temporal: {condition: service_healthy}

  simulator:
    <<: *confined
    build: {context: ., target: simulator}
    restart: unless-stopped
    command: [--sim-only, --data=/data, "--speed=${SIM_SPEED:-60}"]
    volumes:
      - simulator:/data
    ports:
      - 127.0.0.1:9090:9090 # the worker's, which shares this network
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8234/_sim/clusters"]

  worker:
    <<: *confined
    build: {context: ., target: worker}
    restart: unless-stopped
    command: [--config=/data/worker.yaml, "--listen=:9090", --log-format=json]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    # The simulator and its clusters listen only on loopback, the one place where the worker allows plain HTTP.
    network_mode: service:simulator
    volumes:
      - simulator:/data:ro
    stop_grace_period: 30s
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/readyz"]
    depends_on:
      namespace: {condition: service_completed_successfully}
      simulator: {condition: service_healthy, restart: true}

volumes:
  postgres:
  simulator:
