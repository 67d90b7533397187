split: per_item
metrics: ranking
algorithms:
  als: als
  sar: sar
  svd: svd
  bpr: bpr
  bivae: bivae
  lightgcn: lightgcn
  ncf: ncf
