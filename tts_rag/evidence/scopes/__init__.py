"""What a statement applies to: a country, a product, a period."""
