"""The benchmark's tasks, and a policy's score on one."""
