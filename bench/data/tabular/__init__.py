"""Any file or frame, read into typed columns. Start at `read_table` in `reading.py`, which gives a `Table`.

- Which column plays which role: `columns.py`. What kind of file it is: `formats.py`.
- Text: `text.py` unpacks and decodes, `headers.py` finds the header and separator, and `delimited.py` parses.
- Other sources: `binary.py`, `frames.py`, `json_tables.py`, `records.py`, `sequences.py` and `workbooks.py`.
- Values: `numbers.py` and `times.py`.

Arrow, pandas and the standard library do the parsing. The code around them keeps the stated limits, names the line
of a fault, and refuses what could be read in two ways, where those libraries would pick one.
"""
