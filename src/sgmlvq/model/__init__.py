"""From labelled data to a frozen model: screening, tuning, training and calibration."""
