"""Results as terminal tables, JSON and a self-contained HTML page."""
