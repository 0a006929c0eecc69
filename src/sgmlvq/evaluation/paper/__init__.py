"""The paper's protocol, in which one held-out fold finds the tipping points and scores them."""
