"""What each origin said on earlier contested facts, and what its vote is worth for that."""
