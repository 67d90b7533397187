# Ratings from the 5-core reviews of Electronics
defaults: [amazon-reviews, _self_]
name: amazon-electronics-reviews
category: Electronics
