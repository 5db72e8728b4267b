"""What all of Jigo uses, and that knows nothing of games: checks, files, threads and blame."""
