"""Outside bots: their tokens, and the forecasts that they post."""
