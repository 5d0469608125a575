"""Low-variance evaluation over whole shoes, by solving a sample of the rounds."""
