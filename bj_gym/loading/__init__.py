"""Turns a policy argument, such as a name, a file or a model, into a `BoundPolicy`."""
