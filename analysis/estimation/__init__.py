"""What every family shares: models, results, search, intervals, folds and parallel runs."""
