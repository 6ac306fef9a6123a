import re
from pathlib import Path
from textwrap import dedent

import yaml

from corpus_assets_tests.office.office_files import full_page, pdf, prose, scan

PAGE = (Path(__file__).parents[2] / "docs" / "documents.md").read_text()


def examples(language):
    return [dedent(block) for block in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)]


def test_the_documented_way_brings_scans_in(project, monkeypatch):
    recipe, with_ocr = map(yaml.safe_load, examples("yaml"))
    recipe["output"] = "out"
    project.write("documents/typed.pdf", pdf(full_page(1)))
    project.write("documents/old/lease.pdf", pdf(scan(full_page(2))))
    project.write("recipe.yaml", yaml.safe_dump(recipe))
    assert [text.strip() for text in project.build().texts] == [prose(1, 60)]

    monkeypatch.chdir(project.folder)
    exec(examples("python")[0], {})
    assert [path.name for path in Path("scans").iterdir()] == ["documents_old_lease.pdf"]

    # The layouts of MinerU and of marker.
    project.write("ocr/a/ocr/a.md", f"![](images/1.jpg)\n\n{prose(2)}")
    project.write("ocr/a/ocr/a_content_list.json", '[{"type": "text", "text": "Again"}]')
    project.write("ocr/b/b.md", f"\n\n{{0}}{'-' * 48}\n\n{prose(3)}")
    project.write("ocr/b/b_meta.json", "{}")
    project.write("recipe.yaml", yaml.safe_dump(recipe | with_ocr))
    assert {text.strip() for text in project.build().texts} == {prose(1, 60), prose(2), prose(3)}
