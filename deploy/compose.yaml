# Two replicas behind nginx, on http://localhost:8000. See docs/deployment.md.
name: browserfetch

x-replica: &replica
  build: ..
  command: [serve, --host, 0.0.0.0]
  environment:
    BROWSERFETCH_TOKEN: ${BROWSERFETCH_TOKEN:?set it to a secret, such as openssl rand -hex 24 prints}
    BROWSERFETCH_SERVER_NAMES: ${BROWSERFETCH_SERVER_NAMES:-}
  # Chromium's sandbox needs a user namespace, which Docker's default seccomp profile denies.
  security_opt: ["seccomp=unconfined", "no-new-privileges:true"]
  cap_drop: [ALL]
  read_only: true
  tmpfs: [/tmp, "/home/browserfetch:uid=10001"]
  mem_limit: 4g
  stop_grace_period: 200s
  restart: unless-stopped
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/healthz")
    interval: 10s
    timeout: 5s
    start_period: 20s

x-healthy: &healthy
  condition: service_healthy
  restart: true # nginx looks the replicas' addresses up only when it starts.

services:
  replica-1: *replica
  replica-2: *replica
  nginx:
    image: nginx:stable-alpine
    ports: ["127.0.0.1:8000:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
    depends_on:
      replica-1: *healthy
      replica-2: *healthy
