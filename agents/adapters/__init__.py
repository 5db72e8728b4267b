"""Agents from other frameworks. Each imports its framework only when it is made."""
