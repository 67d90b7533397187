# The classes that run on interactions alone. A test runs each, and holds that every other is refused with a reason.
surprise: [SVD]
