# Three corpora, mixed in three phases to shares that are counted in tokens.
# The budgets suit the model-written samples. `corpus plan` shows what yours can deliver.
name: midtrain_mix
output: build/mix
tokenizer: openai-community/gpt2  # name that of the model you will train
seed: 0

components:
  books: {recipe: books/recipe.yaml, max_epochs: 3}
  standards: {recipe: standards/recipe.yaml, max_epochs: 2}
  web: {recipe: industry/recipe.yaml}
  # base: {path: base/*.parquet, language: english}  # plain files that need no cleaning

phases:
  ratio_0: {tokens: 14_000, shares: {standards: 0.4, web: 0.6}}
  ratio_21: {tokens: 15_000, shares: {books: 0.21, standards: 0.3, web: 0.49}}
  ratio_45: {tokens: 8_000, shares: {books: 0.45, web: 0.55}}

exports: [nanochat, parquet]
