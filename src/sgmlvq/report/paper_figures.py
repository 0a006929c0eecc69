def draw(study, target, title, repeats, folds):
    target.mkdir(parents=True, exist_ok=True)
