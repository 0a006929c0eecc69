"""What a study decides about its table before anything is fitted."""
