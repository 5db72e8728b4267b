"""Agents that are not Jigo's: users' code, GTP engines, SB3, ONNX and OpenSpiel."""
