"""Where games are played. A `pool` runs workers, each with a `referee` and its `players`."""
