"""What an env shows: one table of features, and the three forms that follow from it."""
