"""Render HTML pages. A page needs no other file, and its security policy blocks any script."""

import copy
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from workbench.runs._claims import VALUE_HEADINGS, format_claim
from workbench.runs._directory import write_bytes
from workbench.runs._metadata import METADATA_KEY
from workbench.runs._tables import lay_out_table

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("workbench.runs"), autoescape=True, trim_blocks=True
)
TEMPLATES.globals["value_headings"] = VALUE_HEADINGS
TEMPLATES.filters |= {"format_claim": format_claim, "lay_out_table": lay_out_table}

NBCONVERT_TEMPLATE = """{% extends "classic/base.html.j2" %}
{% block input %}<details class="code"><summary>Code</summary>{{ super() }}</details>{% endblock %}
"""


def write_page(path: Path, template: str, **content: Any) -> Path:
    """Fill a template into ``path``."""
    write_bytes(path, TEMPLATES.get_template(template).render(**content).encode())
    return path


def convert_markdown(source: str) -> Markup:
    """Convert a notebook's prose to HTML."""
    from nbconvert.filters.markdown_mistune import markdown2html_mistune

    return Markup(markdown2html_mistune(source))


def write_notebook_page(path: Path, notebook: Any, **content: Any) -> None:
    """Write an executed notebook as a page, with its prose and outputs, and the code folded."""
    from nbconvert.exporters.html import HTMLExporter

    notebook = copy.deepcopy(notebook)
    macros: Any = TEMPLATES.get_template("macros.html").module
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        record = output.get("metadata", {}).get(METADATA_KEY)
        if record and record["kind"] != "metrics":
            output.data = {"text/html": str(macros.render_record(record, output.data))}
        elif "data" in output:  # without scripts, a widget falls back to its text
            output.data = {k: v for k, v in output.data.items() if not k.startswith("application/")}
    exporter = HTMLExporter(
        template_name="basic",
        raw_template=NBCONVERT_TEMPLATE,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    write_page(path, "notebook.html", body=Markup(body), **content)
