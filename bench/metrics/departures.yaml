# Where a convention computes something else than the formula in registry.yaml. `range` is given where it differs too.
# `users` says whom the convention's ranking metrics are averaged over, unless a metric has its own.

paper:
  users: the users who have both a list and a relevant item
  metrics:
    novelty:
      formula: the mean over all listed items of -log2(the item's share of the training rows), which is self-information
      range: 0 to log2(training rows), in bits
      users: null
    serendipity:
      formula: 1 - the mean cosine between the listed items and the user's training items, relevant or not
      users: all users with a list
    diversity: {users: all users with a list}
    mrr: {formula: 1 / rank of the first hit, users: the users who have a hit}
    arhr: {formula: the sum of 1 / rank over all users' hits / the number of those hits, range: 1/k to 1, users: null}
    average_precision:
      formula: the precision of the part of the list above a hit, averaged over the hits below rank 1
      users: the users who have such a hit
    average_recall:
      formula: one user's hits / another user's relevant items, as ids are taken for row numbers. It measures nothing
      range: 0 and above
      users: null
    euclidean: &distance {formula: "the AUC of the distance itself and not of its negative, so 0.19 means 0.81", range: 0 to 1, better: lower}
    manhattan: *distance
    chebyshev: *distance
    hamming:
      <<: *distance
      formula: the AUC of the share of positions that are above 0.5 in only one vector, not negated
    pearson:
      formula: the AUC of the cosine, after one mean is taken off all left vectors and one off all right vectors
      range: 0 to 1
    spearman:
      formula: no AUC, but the rank correlation of the Euclidean distance with whether the pair is an edge
      better: lower

recommenders:
  users: the users who have both a list and a relevant item
  metrics:
    ndcg: {users: null}
    map: {formula: "sum of the precision at each hit / min(k, relevant items)"}
    r_precision:
      formula: hits within the first min(k, relevant items) places / relevant items
      users: the users who have such a hit

lenskit:
  users: the users who have both a list and a relevant item
  metrics:
    precision: {formula: hits / the list's length, users: all users with a list}
    recall: {formula: "hits / min(k, relevant items)"}
    map: {formula: "sum of the precision at each hit / min(the list's length, relevant items)"}
    ndcg: {formula: "sum of 1 / log2(max(2, rank)) over the hits, divided by that sum for ranks 1 to min(k, relevant items)"}

rectools:
  users: null
  metrics:
    ndcg: {formula: "sum of 1 / log2(1 + rank) over the hits, divided by that sum for ranks 1 to k"}
    f1: {formula: the mean over users of 2 hits / (relevant items + k)}
    f_beta: {formula: the mean over users of (1 + beta^2) hits / (beta^2 relevant items + k)}

trec_eval:
  users: the users who have a list and any judgement, relevant or not
  metrics:
    ndcg: {formula: "sum of grade / log2(1 + rank) over the hits, divided by that sum for the ideal list. Without a column of relevance, every grade is 1"}
