"""Speed, scale and parity against other libraries. None of it is part of the package."""
