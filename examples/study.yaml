# A model, two ablations and tuned baselines, on two data sets.
# It downloads both, and trains about 200 small models. Add trials=0 seeds=2 for a quick look.
# Try: recsys-bench compare study=examples/study.yaml
datasets: [ml-100k, {name: ml-latest-small, core: 5}]
split: {name: per_user, validation: true}
algorithms:
  - {name: "torch_model.py:Autoencoder", label: autoencoder}
  - {name: "torch_model.py:Autoencoder", label: no dropout, dropout: 0}
  - {name: "torch_model.py:Autoencoder", label: not normalised, normalize: false}
  - ease
  - itemknn
reference: autoencoder
metrics: [ndcg, recall, novelty, catalog_coverage]
k: [10, 20]
seeds: 5
trials: 10
