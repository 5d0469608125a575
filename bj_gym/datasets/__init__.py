"""Records of a policy's play, for others to learn from."""
