# The stock model of implicit, as a cross-check for ials.
defaults: [ials, _self_]
_target_: bench.algorithms.ials_implicit:ImplicitALS
