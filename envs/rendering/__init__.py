"""Drawing a game: as text, as an image, or for a person to watch."""
