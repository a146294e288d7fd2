"""Models of associative learning, a file for each family. `names` lists them."""
