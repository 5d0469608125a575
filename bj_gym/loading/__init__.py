"""From whatever a user calls a policy to the `BoundPolicy` that is played."""
