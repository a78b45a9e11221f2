"""How `lab.pretrain` sets each family up: its tokenizer, its fresh weights, and what to do with a
loaded model. How a family learns is in the folder above, in the file of the same name."""
