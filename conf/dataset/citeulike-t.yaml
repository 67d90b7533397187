# Articles that users saved, with their words. It has a split for split=published
defaults: [_ratings, _self_]
name: citeulike-t
reader: citeulike
