"""Running other libraries' models by name, as in `algorithm=surprise:KNNBaseline`.

Each module without an underscore is named after a library. Its `adapt` takes a class of that library, or a user's
subclass of one, and returns a class with `fit` and `score`. Start at `surprise`, the shortest. `working.yaml` lists
the classes that run.
"""
