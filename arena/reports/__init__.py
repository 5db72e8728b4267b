"""Results for people: in the terminal, as tables for a paper, and as a web page."""
