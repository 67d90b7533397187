# Klenitskiy and Vasilev's SASRec under two losses: the next item
# Values and settings from the authors' repository, antklen/sasrec-bert4rec-recsys23.
# Each printed value is one fit, and so is ours. A tolerance is three standard errors of a share of that size over
# the test users, 3 * sqrt(p * (1 - p) / users). It is provisional, since the noise between seeds was not measured.
title: Klenitskiy and Vasilev, Turning Dross Into Gold Loss (RecSys 2023, arXiv:2309.07602)
published: klenitskiy2023.csv
tables:
  - table: main
    title: SASRec among all items
    layout: rows
    # The authors' two files, whose rows are in order of time. Without their ML-1M, its cells are not comparable.
    datasets: [{name: ml-1m-sequences, label: ml-1m, stand_in: true}, beauty]
    split: {name: next_item, ties: file, validation: true, shuffle_train: false}
    refit: false  # the best epoch is tested, and the validation rows are never trained on
    ties: id
    fallback: none
    seeds: 1
    algorithms:
      - {name: sasrec, label: sasrec-bce, loss: bce}
      - {name: sasrec, loss: ce}
    on_dataset:
      beauty: {sasrec: {max_length: 50}, sasrec-bce: {max_length: 50}}
    errata:
      - The authors stop early on at most 10,000 users, and we on all of them.
