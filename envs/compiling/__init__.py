"""How Python becomes kernels: decorators, structs, random numbers and the cache."""
