# The co-purchase graph of Movies and TV, from the 2014 metadata
name: amazon-movies
reader: amazon_metadata
category: Movies_and_TV
path: null  # another metadata file
require_title: true  # keep only the products that have one
