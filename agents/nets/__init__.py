"""Nets as evaluators: what they see (`views`), what they answer (`net`), and their files."""
