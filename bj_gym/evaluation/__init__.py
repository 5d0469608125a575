"""How good a policy is: simulated, graded exactly, and compared."""
