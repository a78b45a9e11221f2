"""`transfer-lab doctor --full`: does the whole lab work on this device?"""
