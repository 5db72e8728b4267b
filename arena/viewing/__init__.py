"""What the pages, the report and the terminal show of any game."""
