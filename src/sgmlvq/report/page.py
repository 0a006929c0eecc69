from pathlib import Path
def write_page(target: Path) -> None:
    target.write_text("")
