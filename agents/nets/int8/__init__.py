"""The residual net in 8 bits. docs/kernel.md explains the arithmetic and the layouts."""
