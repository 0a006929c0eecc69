"""The saved model, and what it says about new samples."""
