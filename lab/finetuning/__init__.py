"""Teaching a pretrained model a task, in the five ways of the papers."""
