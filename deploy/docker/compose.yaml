# A coordinator and as many agents as you ask for, on one host. After `mvn package`:
#   docker compose -f deploy/docker/compose.yaml up -d --build --scale agent=3
name: pumphouse

x-pumphouse: &pumphouse
  image: pumphouse
  pull_policy: never
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  coordinator:
    <<: *pumphouse
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command: [coordinator]
    environment:
      PUMPHOUSE_LISTEN: 0.0.0.0:7400
      # The same ticket works on this host and between the containers.
      PUMPHOUSE_ADVERTISE: 127.0.0.1:7400,coordinator:7400
      PUMPHOUSE_TICKETS: /tickets
      PUMPHOUSE_AGENT_TICKET: /agent-ticket/agent.ticket
    ports: ["127.0.0.1:7400:7400"]
    volumes:
      - store:/var/lib/pumphouse
      - tickets:/tickets
      - agent-ticket:/agent-ticket
    restart: unless-stopped

  agent:
    <<: *pumphouse
    command: [agent]
    environment:
      PUMPHOUSE_TICKET: /agent-ticket/agent.ticket
      PUMPHOUSE_ADDRESS: coordinator:7400
      PUMPHOUSE_WAIT: 2m
      PUMPHOUSE_SLOTS: "2"
    volumes:
      # Tasks can read what the agent can, so this volume holds no other ticket.
      - agent-ticket:/agent-ticket:ro
    # Compose stops them in the reverse order, so the coordinator is there for the drain.
    depends_on: [coordinator]
    stop_grace_period: 5m
    restart: unless-stopped

volumes:
  store:
  tickets:
  agent-ticket:
