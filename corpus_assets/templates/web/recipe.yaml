# From a crawl to tokens, by FineWeb's steps. Chinese and other languages get FineWeb-2's bounds.
# These rules are made for web prose, and drop most code, tables and short texts. For a site whose
# pages you want whole, use the `domain` template.
name: web
output: build/web
languages: [chinese, english]
seed: 0

# Name the tokenizer of the model that you will train. GPT-2's is small, and wasteful on Chinese.
tokenizer: openai-community/gpt2

categories: [general]

sources:
  # Model-written sample pages. `corpus init FOLDER --template web --from CRAWL` reads yours.
  - path: data/*.warc
    dataset: crawl
    extractor: careful  # or `fast`
    where:
      url: {not_in_domains: data/blocked_domains.txt}

stages:
  - language_id: {min_share: 0.65}
  - gopher_repetition
  - gopher_quality
  - c4: {terminal_punctuation: false}  # it leaves all but English alone
  - fineweb

  # No part of FineWeb. It removes the lines that many pages of one site share:
  # - boilerplate

  - redact: {kinds: [email, ip]}
  - dedup: {by: [text, near], threshold: 0.75}

exports: [parquet, megatron]
