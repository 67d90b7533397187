# Anelli et al.'s baselines and graph models on Gowalla: a catalogue of 41,000 items
# Values from Table 4, and settings from the authors' repository, sisinflab/Graph-RSs-Reproducibility.
# Tolerances:
#   0.0006 where nothing is random, and only the order of ties and rounding are open.
#   0.002, provisional, for itemknn, whose whole-number similarities tie at the last neighbour for most items.
#   0.003, provisional, for lightgcn, which is one fit from a random start.
title: Anelli et al., Challenging the Myth of Graph Collaborative Filtering (RecSys 2023, arXiv:2308.00404)
published: anelli2023.csv
tables:
  - table: 4
    title: All unseen items of Gowalla
    layout: rows
    datasets: [gowalla]
    split: published
    ties: id
    fallback: none
    seeds: 1
    algorithms:
      - popularity
      - {name: userknn, neighbors: 145, neighbors_of: voter}
      - {name: itemknn, similarity: dot, neighbors: 507, neighbors_of: scored}
      - {name: rp3beta, alpha: 0.5663562161, beta: 0.0010854479, neighbors: 777, normalize: true, prune_columns: true}
      - {name: ease, regularization: 15.9301}
      - {name: lightgcn, layers: 3, factors: 64, learning_rate: 0.001, regularization: 1.0e-4, batch_size: 2048,
         epochs: 1000, patience: null, repeat_users: true}
      - {name: gfcf, factors: 256, weight: 0.3}
    on_request:
      lightgcn: about 7 hours on two cores
    errata:
      - The authors count a user or an item among its own 146 or 508 neighbours. We keep the other 145 or 507.
