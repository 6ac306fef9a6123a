# Science, mathematics, technology and medicine from scanned books, with nothing after the cutoff.
# The method is that of the published "BART Midtrain" corpus.
name: books
output: build/books
languages: [english]
seed: 0

categories:
  science: {name: Science, description: "Science, mathematics, technology and medicine"}

sources:
  # Model-written sample text. Replace it with your own scans, or search the Internet Archive:
  - path: data/books/*.txt
    category: science
    dataset: model-written sample
    metadata: data/catalogue.csv
    where:
      year: {max: 1930, on_null: keep}  # an undated book is left to `anachronisms`
      lc_class: {starts_with: [Q, R, S, T], on_null: keep}
      ocr_score: {min: 0.85, on_null: keep}
  # - internet_archive:
  #     subjects: [science, mathematics, technology, medicine]
  #     to_year: 1930
  #     languages: [eng, English]
  #     limit: 1000
  #   category: science
  #   where: {year: {max: 1930}}

stages:
  - ocr_quality: {min_score: 0.85, min_alnum_ratio: 0.65}
  - clean_book
  # By construction this removes about 5% of any corpus of 40 books or more.
  - log_prior
  - strip_footers
  - anachronisms: {cutoff: 1930}
  # Two scans of one book differ by their OCR errors. `scan` finds even very noisy ones.
  - dedup: {by: [text, near, scan], threshold: 0.7}
  # There is no judge. To have an LLM read each book:
  # - judge: {backend: vllm, rubric: technical}

exports: [parquet, nanochat]
