# Every night, builds what is out of date from the files under s3://corpus/raw/.
name: nightly
output: s3://corpus/nightly
schedule: {cron: "0 2 * * *", timezone: Asia/Shanghai}

languages: [chinese, english]
categories: [automobile, finance_economics, general]
sources:
  - s3://corpus/raw/{category}/{language}/*.jsonl

stages:
  - rules: {min: {chars: 80}}
  - judge:
      backend: embedded  # or `vllm`, with `docker compose --profile gpu up`
      url: http://vllm:8000/v1
      model: Qwen/Qwen3-4B-Instruct-2507
  - dedup

exports: [raw_text, parquet]
