"""The files of labelling tools, converted to plain tables of labels."""
