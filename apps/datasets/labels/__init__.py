"""People's labels: giving, undoing, voting on and exporting them."""
