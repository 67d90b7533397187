header: null       # the columns' names, for a file without a header
separator: null    # comma, semicolon, tab, pipe, colons, space or any one sign; null finds it
encoding: utf-8  # of a text file
decimal: null      # point or comma, where the file leaves it unclear
date_format: null  # a pattern like %d/%m/%Y, or seconds, milliseconds, days or spreadsheet
quotes: null       # false takes " for a plain sign; true lets quoted values run over lines
ids: null          # numbers makes 007, 7.0 and 7 one id; text takes every id as it is spelled, even NA
sheet: null        # of a workbook; null takes the only one that has the columns
layout: null       # sequences, for lines of a user and then their items; or table
item_lists: null   # true reads a cell like 12 9 as several items, and false as one
