"""`BatchSearch`: a tree for each game of a batch, and one call to the net for all of them."""
