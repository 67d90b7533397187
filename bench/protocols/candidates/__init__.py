"""One module for each choice of the items that held-out ones are ranked against.

Start at `choice.py`. To add one, write a module with a subclass of `Candidates`, and a config in `conf/candidates/`
whose `name` names that module.
"""
