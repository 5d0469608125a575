"""Parsing and validation of user input: values, files, code and tensors."""
