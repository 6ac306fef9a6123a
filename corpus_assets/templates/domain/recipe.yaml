# Your own text: manuals, textbooks, laws, code, questions and answers, chats.
# Documents are kept whole, however long. Only junk and copies are dropped.
name: domain
output: build/domain
languages: [chinese, english]
seed: 0

categories: [general]

sources:
  # Model-written sample text. `corpus init FOLDER --from FILES` writes these entries for yours.
  - path: data/manuals/**/*
    dataset: manuals
  - path: data/code/**/*.sql
    dataset: code
    format: text
  - path: data/support/**/*.csv
    dataset: faq
    text: "Q: {question}\nA: {answer}"
    columns: [url]
  - path: data/support/**/*.jsonl
    dataset: chats
    text: messages
  - path: data/saved_pages/**/*
    dataset: saved_pages

stages:
  # Only what is plainly no text: blank, nearly all symbols, or one passage over and over.
  - rules:
      min: {chars: 1, alnum_ratio: 0.05}
      max: {word_rep_ratio: 0.95}

  # A small classifier, no LLM. It drops spam, menus, logs and garbled text.
  # To keep more of one data set, lower its threshold from 0.5; at 0 it keeps all:
  #   - judge:
  #       overrides: [{where: {dataset: NAME}, threshold: 0.2}]
  - judge

  # To mask e-mail addresses, phone numbers and the like, in the text and in `columns`:
  # - redact

  - dedup:
      by: [text, near]
      # Chats and questions that share a system prompt or a closing note only look like copies.
      overrides:
        - where: {dataset: [faq, chats]}
          by: [text]

exports: [parquet, raw_text, ms_swift]
