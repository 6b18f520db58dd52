# `doxa serve` on PostgreSQL. See docs/guides/docker.md.
services:
  doxa:
    build: .
    # Other services of this file reach it as http://doxa:3692.
    command: [serve, --host, 0.0.0.0, --allow-host, doxa]
    environment:
      DOXA_KEY: ${DOXA_KEY:?Put a key in .env}
      DOXA_DATABASE_URL: postgresql://memory:${POSTGRES_PASSWORD:?Put a password in .env}@postgres:5432/memory
    ports: ["127.0.0.1:3692:3692"]
    volumes: ["doxa:/home/doxa"]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 70s # the server gives the requests in hand a minute

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: memory
      POSTGRES_DB: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the image opens only once the database has been made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memory]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  doxa:
  postgres:
