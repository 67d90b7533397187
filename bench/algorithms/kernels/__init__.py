"""The code that several built-in models share.

Start at `matrices`, for views of the training data, or at `neural`, for the torch models' training loop. Most other
modules are fast versions of one computation, which the tests compare with plain SciPy or torch.
"""
