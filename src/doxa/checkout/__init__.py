"""What is true of a memory in one checkout: whether its code is there, and its branch merged."""
