# Chinese and English text by industry, cleaned for the continued pretraining of a small model.
# The rules are those of the published "middle_training" corpus, made from BAAI's IndustryCorpus2.
name: industry
output: build/industry
languages: [chinese, english]
seed: 0

categories:
  [subject_education, finance_economics, health_medicine, transportation, film_entertainment,
   tourism_geography, hospitality_catering, agriculture_fisheries, automobile, sports,
   politics_administration, manufacturing, computing_telecom, real_estate_construction,
   media_journalism, law_judiciary, safety_management, information_services, literature_emotions,
   water_marine, power_energy, gaming, general]

sources:
  # Model-written sample text. Replace it with your own, or with a sample of IndustryCorpus2:
  - path: data/{category}/{language}/*.jsonl
    dataset: model-written sample
  # - modelscope: BAAI/IndustryCorpus2_{category}  # or `huggingface`; or the download's `path`
  #   path: "{language}/*/*.parquet"
  #   exclude: low
  #   sample: 50000
  #   overrides:
  #     - where: {language: english}
  #       sample: 12000

stages:
  # These bounds suit short web text. The caps on `chars` drop most long articles.
  - rules:
      on_null: keep  # the two scores below come only from a source; without them, a text passes
      min:
        chars: 80
        alnum_ratio: 0.70
        quality_score: 3.5
      max:
        chars: 2500
        word_rep_ratio: 0.15
        char_rep_ratio: 0.10
        special_char_ratio: 0.35
      overrides:
        - where: {language: chinese}
          min:
            alnum_ratio: 0.78
          max:
            chars: 900
            perplexity: 800
            word_rep_ratio: 0.10
            char_rep_ratio: 0.04
            special_char_ratio: 0.20
        - where: {category: film_entertainment, language: chinese}
          min:
            alnum_ratio: 0.80
          max:
            chars: 800
            perplexity: 900
            char_rep_ratio: 0.03
            special_char_ratio: 0.18

  - truncate: {max_chars: 700, only: {language: english}}

  - judge:
      # `embedded` needs no GPU. It is no LLM: a small classifier for quality and topic.
      # Change it to `vllm` for the published judge, which the settings below describe.
      backend: embedded
      model: Qwen/Qwen3-4B-Instruct-2507
      rubric: industry
      command: vllm  # started for the build; or share a running server:
      # url: http://127.0.0.1:8000/v1
      # distill: {agreement: 0.95}  # with vllm: a student decides what it is sure of
      gpus: 1
      gpu_memory: 0.9
      max_model_len: 8192

  - dedup:
      by: [id, text]  # as published; add `near` to drop lightly edited copies too
      threshold: 0.8

exports: [raw_text, ms_swift, parquet]
