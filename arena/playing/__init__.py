"""Where games are played. A `pool` shares them among referees, each with its own `players`."""
