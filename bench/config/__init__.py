"""From Hydra's configs and a user's overrides to frozen, typed settings. Nothing here opens a store or reads data.

Start at `composer.py`. `overrides.py` parses the command line, and `study_configs.py` composes the lists of
algorithms and data sets in a study. The classes of the settings stand in the packages that use them.
"""
