"""Which algorithms `compare` sets against each other, and in what budgets."""

from dfdt.project.config import ModelOptions
from dfdt.settings import ALGORITHMS, PAPER_ALGORITHMS


def rival_budgets(
    asked: tuple[str, ...], options: ModelOptions, project_ram: str | None
) -> dict[str, int | None]:
    """Each algorithm and its budget. A wrong name or setting is refused before any file is read."""

    groups = {"paper": PAPER_ALGORITHMS, "all": ALGORITHMS}
    budgets = {}
    for word in map(str.strip, ",".join(asked or ["paper"]).split(",")):
        for name in groups.get(word, [word]):
            choice = ModelOptions(options.ram or project_ram, name, options.settings)
            settings, ram = choice.learner()
            is_ample = name in PAPER_ALGORITHMS and options.ram is None
            budgets[settings.algorithm] = None if is_ample else ram
    return budgets
