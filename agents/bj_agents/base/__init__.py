"""What the learners are built on: their protocol, shared settings and shared arithmetic."""
