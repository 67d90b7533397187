"""One fit: its key, scores, top-k and stored arrays. The only harness code that a key depends on."""
