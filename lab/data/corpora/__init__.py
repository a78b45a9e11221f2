"""Corpora: running text as documents and sentences, and the indexes kept on disk."""
