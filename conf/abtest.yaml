defaults:
  - dataset/_file@_here_
  - _output
  - _self_
path: null         # the event log
outcomes: null     # columns or business metrics; null takes every metric that the log allows
variant: null      # the variant's column
user: null         # the user's column
control: null      # null takes a variant called control, or else the first in order
allocation: null   # the planned shares, as in {a:0.9,b:0.1}; null is equal ones
assignments: null  # a file of user and variant, which adds the users without events
change_date: null  # compare before and after this date, in place of variants
end: null          # when observation ended; null takes the end of the last event's day
columns: {}        # other columns with unusual names, as in columns.click=tapped
long_click: 0.5    # the watch share that makes a click long
head_share: 0.2    # the share of items that is not the long tail
alpha: 0.05  # intervals cover 1 - alpha
power: 0.8         # at which the smallest detectable effect is stated
