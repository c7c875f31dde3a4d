"""CA keys that lie in no file."""
