"""The faults of a bank's HTML templates that show without any data."""

from collections.abc import Container
from pathlib import Path

import jinja2
from jinja2 import meta, nodes

from validator.document.fonts import Typeface
from validator.errors import ConfigError, OutputError
from validator.pictures import addresses, read_picture
from validator.render.templating import BUILT_IN, environment, files
from validator.results import Results

GIVEN = {"document", "results", "summary", "sections", "contents", "accent", "medium"}
SET_BY_JINJA = {"super", "self", "loop", "caller", "varargs", "kwargs"}
GUARDS = {"defined", "undefined", "default", "d"}  # with these, a template allows for a name that is not there


def check_templates(folder: Path) -> dict[str, Path]:
    """Returns the files of the folder that a report may be made from, by name."""
    sandbox = environment(folder)
    paths = files(BUILT_IN) | files(folder)
    try:
        trees = _in_use(sandbox)
        known = GIVEN.union(SET_BY_JINJA, sandbox.globals, *map(_declared, trees.values()))
        for name, tree in trees.items():
            guarded = [node.node for node in tree.find_all((nodes.Test, nodes.Filter)) if node.name in GUARDS]
            own_results = "results" in _declared(tree)
            for node in tree.find_all(nodes.Node):
                fault = _fault(node, known, trees, paths) or ("" if own_results else _unknown_field(node))
                if fault and node not in guarded:
                    raise ConfigError(f"{name}, line {node.lineno}: {fault}")
    except (ConfigError, OutputError, OSError) as error:
        raise ConfigError(f"report.templates: {error}") from None
    return files(folder) | {name: folder / name for name in trees if (folder / name).is_file()}


def _in_use(sandbox: jinja2.Environment) -> dict[str, nodes.Template]:
    """report.html, and every template that it leads to."""
    assert sandbox.loader
    trees = {}
    names = ["report.html"]
    for name in names:
        try:
            trees[name] = sandbox.parse(sandbox.loader.get_source(sandbox, name)[0])
            sandbox.get_template(name)  # some faults show only as it is compiled
        except jinja2.TemplateNotFound:
            continue  # a fault of the template that names it
        except jinja2.TemplateSyntaxError as error:
            raise ConfigError(f"{name}, line {error.lineno}: {error.message}") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{name} is not UTF-8 text. Save the file with that encoding.") from None
        names += [other for other in meta.find_referenced_templates(trees[name]) if other and other not in names]
    return trees


def _declared(tree: nodes.Template) -> set[str]:
    names = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    names |= {node.name for node in tree.find_all(nodes.Macro)}
    names |= {node.target for node in tree.find_all(nodes.Import)}
    imported = (name for node in tree.find_all(nodes.FromImport) for name in node.names)
    return names | {name if isinstance(name, str) else name[1] for name in imported}


def _fault(node: nodes.Node, known: set[str], trees: Container[str], paths: dict[str, Path]) -> str:
    """Raises for a font or an image that is damaged."""
    match node:
        case nodes.Name(name=name) if name not in known:
            return f"'{name}' is undefined."
        case nodes.Filter(name=name) if name not in environment(None).filters:
            return f"there is no filter named '{name}'."
        case nodes.Include(ignore_missing=True):
            pass
        case nodes.Extends() | nodes.Include() | nodes.Import() | nodes.FromImport():
            if isinstance(node.template, nodes.Const) and node.template.value not in trees:
                return f"there is no template named '{node.template.value}'."
        case nodes.Call(node=nodes.Name(name="asset"), args=[nodes.Const(value=str(name))]):
            if name not in paths:
                return f"the templates folder has no font or image named '{name}'."
            read = Typeface if name.endswith((".ttf", ".otf")) else read_picture
            read(paths[name])
        case nodes.TemplateData(data=markup):
            if outside := [address for address in addresses(markup) if not address.startswith("data:")]:
                return f"the report loads nothing from outside. Embed {outside[0]} with asset('NAME')."
    return ""


def _unknown_field(node: nodes.Node) -> str:
    """In an expression such as `results.model.name`."""
    steps: list[str] = []
    while isinstance(node, nodes.Getattr):
        steps.insert(0, node.attr)
        node = node.node
    fields = Results.model_fields if node == nodes.Name("results", "load") else {}
    for step in steps:
        if not fields or hasattr(dict, step):
            break
        if step not in fields:
            return f"results.{'.'.join(steps)} is undefined." if step == steps[-1] else ""
        fields = getattr(fields[step].annotation, "model_fields", {})
    return ""
