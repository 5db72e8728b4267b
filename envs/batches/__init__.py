"""Many games at once. `Games` hides which game it is from `Batch` and the vector environment."""
