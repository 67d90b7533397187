"""From Hydra's configs and overrides to frozen, typed settings."""
