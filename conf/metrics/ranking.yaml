# The nine metrics of Tables 9 and 10
defaults: [_options, _self_]
optional: [ndcg, map, precision, recall, f1, mrr, arhr, average_recall, average_precision]
