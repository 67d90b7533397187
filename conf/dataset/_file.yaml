header: null       # the columns' names, for a file without a header
encoding: utf-8
decimal: null      # point or comma, where the file leaves it unclear
date_format: null  # a pattern like %d/%m/%Y, or seconds, milliseconds, days or spreadsheet
