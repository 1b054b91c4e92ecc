"""A static site of all stored runs. Python works out every figure, and the scripts in `site/` only draw them."""
