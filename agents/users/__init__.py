"""Users' files: loading each among its own neighbours, and learning which others it reads."""
