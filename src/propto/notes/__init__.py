"""From a file to syntax trees with source positions."""
