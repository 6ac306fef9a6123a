telemetry:
  enabled: false

storage:
  postgres:
    postgres_db:
      # SQLAlchemy's default driver is psycopg 3, which dagster-postgres does not install.
      scheme: postgresql+psycopg2
      hostname: {env: DAGSTER_PG_HOST}
      port: {env: DAGSTER_PG_PORT}
      username: dagster
      password: {env: DAGSTER_PG_PASSWORD}
      db_name: dagster

# Each run is a process in the `code` container, so nothing needs the Docker socket.
run_launcher:
  module: dagster.core.launcher
  class: DefaultRunLauncher

concurrency:
  runs:
    # Each run uses every core for its shards.
    max_concurrent_runs: 4
  pools:
    # One LLM judge at a time in the `gpu` pool, across processes.
    granularity: op
    default_limit: 1

# This launcher cannot see that a run was killed. The `abandoned_runs` sensor closes those.
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  free_slots_after_run_end_seconds: 10
