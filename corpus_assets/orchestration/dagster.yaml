telemetry:
  enabled: false

concurrency:
  runs:
    # Each run uses every core for its shards.
    max_concurrent_runs: 4
  pools:
    # One LLM judge at a time in the `gpu` pool, across processes.
    granularity: op
    default_limit: 1

run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 10
