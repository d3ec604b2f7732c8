# Every part of a cluster, on one Docker host. docs/guides/deploying.md says how to start it.
name: scavo

x-node: &node
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 1m # crawls are put away first
  environment:
    SCAVO_STORE_URL: postgresql://scavo:${STORE_PASSWORD:?put STORE_PASSWORD into .env}@postgres/scavo
    SCAVO_INDEX_URL: http://opensearch:9200/scavo
  depends_on:
    settings: { condition: service_completed_successfully }
    opensearch: { condition: service_healthy }

x-web: &web
  <<: *node
  volumes:
    - backups:/data/backups
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: scavo
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scavo]
      interval: 5s
      start_period: 1m

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
      # No password and no TLS: only the other containers can reach it.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    ulimits:
      nofile: 65536
    volumes:
      - index:/usr/share/opensearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      start_period: 3m

  # Hands in scavo.toml if the store has none. Every command first brings its folder and the store together.
  settings:
    <<: *node
    restart: "no"
    command: [sh, -ec, "scavo settings; test -e /data/scavo.toml || cp /first.toml /data/scavo.toml; scavo settings"]
    volumes:
      - ./scavo.toml:/first.toml:ro
    depends_on:
      postgres: { condition: service_healthy }

  crawler1: &crawler
    <<: *node
    command: [scrapyd, --pidfile=]
  crawler2: *crawler

  web1: *web
  web2: *web

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - ${LISTEN:-127.0.0.1:8080}:80
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    networks:
      default:
        ipv4_address: 172.30.71.2 # `trusted_proxies` in scavo.toml
    depends_on: # nginx looks their addresses up when it starts
      web1: { condition: service_started, restart: true }
      web2: { condition: service_started, restart: true }

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.71.0/24
          ip_range: 172.30.71.128/25

volumes:
  store:
  index:
  backups:
