"""Conditionals, marginals and information, each with verified steps."""
