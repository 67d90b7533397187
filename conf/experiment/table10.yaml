split: per_item
metrics: ranking
for_the_report: [novelty, catalog_coverage, auc]
algorithms:
  als: als
  sar: sar
  svd: svd
  bpr: bpr
  bivae: bivae
  lightgcn: lightgcn
  ncf: ncf
