split: per_item
metrics: ranking
algorithms:
  als: als
  sar: sar
  svd: svd
  ncf: ncf
  bpr: bpr
  bivae: bivae
  lightgcn: lightgcn
