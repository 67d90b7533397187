# The co-purchase graph of Electronics, from the 2014 metadata
name: amazon-electronics
reader: amazon_metadata
category: Electronics
path: null  # another metadata file
require_title: true  # keep only the products that have one
