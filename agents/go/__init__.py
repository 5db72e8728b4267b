"""What the agents know about Go. Read `tactics` first: the other files build on it."""
