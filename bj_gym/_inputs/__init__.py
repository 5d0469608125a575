"""What users hand over: values, files, and the errors that they can cause."""
