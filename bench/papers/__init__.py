"""Paper files: reading them, and judging their cells. No paper is known here by name."""
