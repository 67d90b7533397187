# A class of your own; _target_ is set from algorithm=FILE.py:CLASS.
_target_: null
