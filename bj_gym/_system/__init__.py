"""System services: threads, signals, the terminal, the disk cache and optional packages."""
