"""The residual net in 8 bits. docs/architecture.md explains its arithmetic."""
