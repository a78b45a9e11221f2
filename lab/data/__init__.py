"""Readers for the user's files, named data sets and the built-in examples.

The entrances are `examples` and `rows` for labelled data; `corpus`, `search` and `token_cache` for
running text; `preview` for either; and `gallery`. The folders do the work, each importing only
those named before it: `formats` reads files, `fetching` finds them, and `labelled` and `corpora`
make rows and sentences of them. They all share `choices`, `notices`, `names` and `limits`.
"""
