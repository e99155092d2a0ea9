"""From syntax to meaning: statements, scopes, shapes and assumptions."""
