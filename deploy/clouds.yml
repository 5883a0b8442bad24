# The real clouds in place of the simulator, with the credentials in clouds.env:
#   docker compose -f docker-compose.yml -f deploy/clouds.yml up --detach --build --remove-orphans
services:
  simulator: !reset null

  worker:
    command: ["--listen=:9090", --log-format=json]
    env_file:
      # Raw, so that a $ or a quote in a secret stays as it is.
      - {path: clouds.env, format: raw}
    network_mode: !reset null
    volumes: !reset []
    ports:
      - 127.0.0.1:9090:9090
    depends_on: !override
      namespace: {condition: service_completed_successfully}
