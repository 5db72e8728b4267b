"""What Go tells the searches and nets through its hooks: playouts, priors, planes and passing."""
