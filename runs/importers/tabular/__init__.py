"""Tables that people make: what each column means, and the results that follow."""
