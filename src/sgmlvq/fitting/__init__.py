"""From raw values to a frozen model: preprocessing, inner splits, tuning, calibration."""
