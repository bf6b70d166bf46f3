"""Typed settings from strict YAML."""
