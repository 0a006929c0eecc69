"""The paper's protocol, in which one fold both validates and scores."""
