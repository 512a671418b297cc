"""What a driven agent may do. The policy actor and `explain` both ask here."""
