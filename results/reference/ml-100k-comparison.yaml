# The baselines, tuned, against the paper's seven at their own settings.
dataset: ml-100k
algorithms:
  - {name: ease, trials: 30}
  - {name: ials, trials: 30}
  - {name: rp3beta, trials: 30}
  - {name: itemknn, trials: 30}
  - {name: userknn, trials: 30}
  - popularity
  - random
  - als
  - sar
  - svd
  - ncf
  - bpr
  - bivae
  - lightgcn
metrics: [ndcg, recall, novelty, catalog_coverage]
reference: ease
seeds: 5
