"""What only makes the networks fast. Skip this folder to learn how they work.

Each form here gives the result of a plain one, and a test compares the two.
"""
