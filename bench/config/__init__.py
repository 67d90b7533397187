"""From Hydra's configs and a user's overrides to frozen, typed settings. Nothing here opens a store or reads data.

Start at `composer.py`, which takes these steps:

    overrides.py      reads `key=value` into assignments
    precedence.py     tells the choices of config groups from other assignments, and says which wins
    shorthands.py     turns a choice such as `dataset=ratings.csv` into a config's name and its values
    config_files.py   loads those configs with Hydra
    assigning.py      applies the assignments with OmegaConf

`study_configs.py` composes the lists of algorithms and data sets in a study, and `sweeps.py` compares a sweep's runs.
The classes of the settings stand in the packages that use them.
"""
