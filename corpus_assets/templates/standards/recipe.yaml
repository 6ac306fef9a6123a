# Chinese engineering standards in OCR Markdown, cleaned and tokenized with every number intact.
# The method is that of the published "car_data_for_pretrain" corpus.
name: standards
output: build/standards
languages: [chinese]
seed: 0

# Name the tokenizer of the model that you will train. GPT-2's is small, and wasteful on Chinese.
tokenizer: openai-community/gpt2
# tokenizer: Qwen/Qwen2.5-0.5B  # as published
tokens: before_and_after

categories: [general]

sources:
  # Model-written sample text. Replace it with your own file of page comments and markers.
  - path: data/standards.md
    format: pages
    dataset: model-written sample

stages:
  - clean_markdown
  # A revised standard may differ only in its tolerances, so near duplicates are counted and kept.
  # Add `paragraph` to `by` to remove repeated paragraphs too.
  - dedup: {by: [text], report: [near, paragraph, page]}
  # Every edition of a standard lands on the same side.
  - split: {validation: 0.05, group: group}

# Also: megatron, nanotron, nanochat, ms_swift, parquet, raw_text
exports: [text, bin, passages]
