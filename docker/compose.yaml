# Dagster, PostgreSQL and S3 on one machine. See docs/operations.md.
name: corpus-assets

x-dagster: &dagster
  image: corpus-assets:0.1.0
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ./dagster.yaml:/opt/dagster/dagster_home/dagster.yaml:ro
    - ./workspace.yaml:/opt/dagster/workspace.yaml:ro
    # Runs write their stdout and stderr here, and the webserver reads them.
    - logs:/opt/dagster/dagster_home/storage

x-database: &database
  DAGSTER_PG_HOST: postgres
  DAGSTER_PG_PORT: "5432"
  DAGSTER_PG_PASSWORD: ${POSTGRES_PASSWORD:?copy .env.example to .env and fill it in}

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?copy .env.example to .env and fill it in}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?copy .env.example to .env and fill it in}
  AWS_EC2_METADATA_DISABLED: "true"

x-health: &health
  interval: 15s
  timeout: 20s
  retries: 4
  start_period: 2m

services:
  # The code location. Runs are its child processes.
  code:
    <<: *dagster
    build: {context: .., dockerfile: docker/Dockerfile}
    # Fixed, so that a new container closes the runs that were killed with the old one.
    hostname: code
    command: [dagster, code-server, start, --host, 0.0.0.0, --port, "4000",
              --module-name, corpus_assets.definitions]
    environment:
      <<: [*database, *s3-keys]
      AWS_ENDPOINT_URL: ${S3_ENDPOINT:-http://s3:8333}
      AWS_DEFAULT_REGION: ${S3_REGION:-us-east-1}
      CORPUS_RECIPES: /recipes/nightly.yaml
      HF_TOKEN:
    volumes:
      - ./dagster.yaml:/opt/dagster/dagster_home/dagster.yaml:ro
      - ./recipes:/recipes:ro
      - logs:/opt/dagster/dagster_home/storage
      - cache:/cache
      - scratch:/scratch
    healthcheck:
      <<: *health
      test: [CMD, dagster, api, grpc-health-check, --host, 127.0.0.1, --port, "4000"]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  webserver:
    <<: *dagster
    command: [dagster-webserver, --host, 0.0.0.0, --port, "3000",
              --workspace, /opt/dagster/workspace.yaml]
    environment: *database
    # The UI has no login.
    ports: ["127.0.0.1:3000:3000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/server_info')"]
    depends_on:
      code: {condition: service_healthy}

  daemon:
    <<: *dagster
    command: [dagster-daemon, run, --workspace, /opt/dagster/workspace.yaml]
    environment: *database
    healthcheck:
      <<: *health
      test: [CMD, dagster-daemon, liveness-check]
    depends_on:
      # Only one process should create the tables of a new database.
      webserver: {condition: service_healthy}

  postgres:
    image: postgres:18.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_DB: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?copy .env.example to .env and fill it in}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP: the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, dagster]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for keys, so the rest stays on the container's loopback.
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -master.telemetry=false,
              -master.volumeSizeLimitMB=1024, -volume.max=0,
              -s3, -s3.ip.bind=0.0.0.0, -s3.port=8333, -s3.port.iceberg=0]
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  # Creates s3://corpus on the bundled server, and exits.
  bucket:
    <<: *dagster
    restart: "no"
    volumes: []
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3", endpoint_url="http://s3:8333", region_name="us-east-1")
        if "corpus" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
            s3.create_bucket(Bucket="corpus")
    environment: *s3-keys
    depends_on:
      s3: {condition: service_healthy}

  # The LLM judge, at http://vllm:8000/v1. It has no key, so its port is not published.
  vllm:
    profiles: [gpu]
    image: vllm/vllm-openai:v0.36.0
    restart: unless-stopped
    entrypoint: [vllm, serve]
    command: [Qwen/Qwen3-4B-Instruct-2507, --port, "8000", --max-model-len, "8192",
              --gpu-memory-utilization, "0.9"]
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
      HF_TOKEN:
    shm_size: 2gb
    volumes: ["models:/root/.cache"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    healthcheck:
      <<: *health
      # The first start downloads the model.
      start_period: 30m
      test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health')"]

volumes:
  cache:
  logs:
  models:
  postgres:
  s3:
  scratch:
