"""Policy evaluation: simulation, exact grading and comparison."""
