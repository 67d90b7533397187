"""The jobs as Python functions. Configs are composed here, and become typed settings."""
