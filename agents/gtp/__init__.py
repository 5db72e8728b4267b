"""Outside Go engines as agents, over the Go Text Protocol."""
