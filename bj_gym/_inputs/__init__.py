"""What users hand over and get back: values, files, and the errors that they can cause."""
