split: per_item
metrics: predictive
algorithms:
  als: als
  svd: svd
on_dataset:
  ml-10m:
    # The authors clip to this range here too, though the ratings start at 0.5.
    svd: {name: svd, rating_scale: [1, 5]}
