"""The site, its mills and its burners."""
