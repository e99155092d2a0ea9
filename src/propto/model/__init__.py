"""Variables, plates and the log joint."""
