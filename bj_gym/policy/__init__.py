"""The `Policy` protocol, lookup tables, and an adapter for each kind of policy."""
