"""Agents behind protocols: GTP, and JSON messages."""
