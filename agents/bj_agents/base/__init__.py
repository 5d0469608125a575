"""The learners' common parts: their protocol, shared settings and shared arithmetic."""
