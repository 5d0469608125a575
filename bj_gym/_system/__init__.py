"""What we need of the machine: threads, signals, the terminal and optional packages."""
