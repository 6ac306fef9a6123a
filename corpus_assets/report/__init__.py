"""What a build says of itself: the funnel, the dataset card and the account of cleaning."""
