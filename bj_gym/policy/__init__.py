"""`BoundPolicy`, the internal form of every policy, and an adapter for each kind of policy."""
