"""The residual net in 8 bits. docs/int8.md explains the arithmetic and the layouts."""
