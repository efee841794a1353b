"""The files that a browser runs."""

import re
from importlib.resources import files


def asset(name: str) -> str:
    """Return the text of a file in `static/`."""
    return (files("volview.web") / "static" / name).read_text("utf-8")


def script(name: str) -> str:
    """Return a module after all that it imports, as one module. A notebook has no address to import the others from."""
    modules: dict[str, str] = {}

    def gather(name: str) -> str:
        if name not in modules:
            modules[name] = re.sub(
                r'^import .* from "\./(.*)";\n', lambda found: gather(found[1]), asset(name), flags=re.M
            )
        return ""

    gather(name)
    return "\n".join(modules.values())
