# The five metrics of Table 7
defaults: [_options, _self_]
optional: [catalog_coverage, distributional_coverage, novelty, diversity, serendipity]
