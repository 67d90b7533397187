# Ratings from the 5-core reviews of Movies and TV
defaults: [amazon-reviews, _self_]
name: amazon-movies-reviews
category: Movies_and_TV
