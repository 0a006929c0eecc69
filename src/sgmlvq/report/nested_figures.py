def draw(root, target):
    target.mkdir(parents=True, exist_ok=True)
