"""Will this bargain end in a strike? Prediction from cursor traces."""
