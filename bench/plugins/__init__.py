"""Users' code: finding it, running it in a process of its own, and recording what it used.

Start at `calling.py`. It has Python import a plug-in (`importing.py`) in a fresh process (`processes.py`), while
`recorder.py` notes the `Dependencies` under which the result holds.
"""
