"""The one policy inside, and a function that makes it for each kind that users bring."""
