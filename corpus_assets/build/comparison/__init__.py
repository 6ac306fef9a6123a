"""The steps of a comparison, from its arms' corpora to each trial's scores."""
