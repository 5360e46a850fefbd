"""`flameweb benchmark`: the product, timed beside plain baselines on inputs that it makes."""
