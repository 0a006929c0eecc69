"""Every setting, declared once. Its default, check, schema entry, flag and help follow."""
