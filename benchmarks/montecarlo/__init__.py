"""How well propto.testing catches errors, and how seldom it raises a false alarm."""
