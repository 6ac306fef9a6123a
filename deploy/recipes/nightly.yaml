# Every night, builds what is out of date. Replace `my-bucket` with your own.
name: nightly
output: s3://my-bucket/nightly
schedule: {cron: "0 2 * * *", timezone: Asia/Shanghai}

languages: [chinese, english]
categories: [automobile, finance_economics, general]
sources:
  - s3://my-bucket/raw/{category}/{language}/*.jsonl

stages:
  - rules: {min: {chars: 80}}
  - judge:
      backend: vllm
      # The Service in vllm.yaml. Its model stays loaded between builds.
      url: http://corpus-vllm:8000/v1
      model: Qwen/Qwen3-4B-Instruct-2507
  - dedup

exports: [raw_text, parquet]
