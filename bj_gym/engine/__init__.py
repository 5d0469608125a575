"""The only code that deals, plays and settles: free compiled functions over `Table` records."""
