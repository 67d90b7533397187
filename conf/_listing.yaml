repeats: null          # true lets items come again: lists may hold them, and a repeat is a hit
exclude_seen: null     # false lets a list hold items that the user has had; null is true unless repeats=true
relevant_events: null  # as in [purchase]: only these events are hits, and only they make an item seen
available: null        # a file of the only items that may be recommended
fallback: popularity   # the list of a user whom a model cannot serve: popularity, random or none
