"""Labels: choosing what to label, reading the answers, and learning from them."""
