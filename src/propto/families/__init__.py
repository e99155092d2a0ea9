"""One entry a distribution."""
