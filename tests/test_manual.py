"""The manual's links and names lead somewhere, its examples run as written, and its site builds."""

import os
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import lab
import widgets
from apps.catalogue import APPS
from apps.commands import parser
from lab.data.corpus import open_corpus

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
# These serve until they are stopped, take many minutes, or need a file that we do not have.
ONLY_PARSED = re.compile(
    r"^(serve|prepare|export transfer-learning|notebooks$|handout|experiment)"
    r"|--size mini|--resume|--from|my-word2vec|--device cuda"
)
# Each block starts with no names. As in a notebook, a view that ends a statement is drawn.
RUN = """
import ast, sys
for block in sys.argv[1:]:
    names = {}
    for statement in ast.parse(block).body:
        if isinstance(statement, ast.Expr):
            getattr(eval(ast.unparse(statement), names), "wait", int)()
        else:
            exec(ast.unparse(statement), names)
"""
PUBLIC = re.findall(r"^::: (\S+)", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [code for kind, code in found if kind == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("${JUPYTERHUB_SERVICE_PREFIX}", "/").splitlines()
    words = (shlex.split(line, comments=True) for line in lines)
    return [each[1:] for each in words if each[:1] == ["transfer-lab"]]


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`(?!\])", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_every_command_is_understood():
    found = [parser().parse_args(words) for page in PAGES for words in commands(page)]
    assert len(found) > 20 and all(callable(each.run) for each in found)


@each_page
def test_source_paths_exist(page):
    text = page.read_text()
    paths = re.findall(r"(?<![\w/.-])(?:lab|widgets|apps|tests|notebooks)/[\w./*-]*", text)
    patterns = [re.sub(r"\b(NAME|FAMILY)\b", "*", path).rstrip("./") for path in paths]
    assert [each for each in patterns if not any(ROOT.glob(each))] == []
    modules = re.findall(r"python -m ((?:lab|widgets|apps|tests)[\w.]*)", text)
    files = [ROOT / module.replace(".", "/") for module in modules]
    assert [f for f in files if not (f.with_suffix(".py").exists() or f.is_dir())] == []


def test_every_public_name_resolves():
    assert len(PUBLIC) > 100
    for name in PUBLIC:
        pkgutil.resolve_name(name)


@pytest.mark.parametrize(
    ("owner", "members"),
    {
        "lab.Model": "read read_many predict rare static to align name device offers",
        "lab.Trace": "tokens ids words pieces labels unknown states attention vector",
        "lab.data.rows.Examples": "hold_out sample task labels notices left_out unlabelled name",
        "lab.analysis.ablation.Blank": "predict each_head_off",
        "lab.analysis.block_steps.OpenReading": "head block",
        "lab.analysis.word_space.WordSpace": "neighbours analogy",
        "widgets.Polysemy": "settings update wait export panels",
        "widgets.Pretraining": "start pause step stop resume save",
        "widgets.Prompting": "run",
        "widgets.Schedules": "pin",
        "widgets.Transfer": "trained",
    }.items(),
)
def test_public_classes_keep_their_members(owner, members):
    found = pkgutil.resolve_name(owner)
    assert set(members.split()) <= {*dir(found), *getattr(found, "__dataclass_fields__", ())}


def test_the_api_page_has_every_name_that_the_manual_and_lessons_import():
    shown = {f"{package.__name__}.{name}" for package in (lab, widgets) for name in package.__all__}
    for file in [*PAGES, *(ROOT / "notebooks").glob("*.ipynb")]:
        imports = re.findall(r"from ((?:lab|widgets)[\w.]*) import ([\w, ]+)", file.read_text())
        for module, names in imports:
            if module not in PUBLIC:
                shown |= {f"{module}.{name.strip()}" for name in names.split(",")}
    assert shown - set(PUBLIC) == set()


def test_every_app_has_a_screenshot_on_a_page():
    manual = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"\(screenshots/(\w+)\.webp\)", manual)) == set(APPS)
    assert sum(file.stat().st_size for file in ROOT.glob("docs/screenshots/*")) < 600_000


def run(arguments, folder, **env):
    options = {"cwd": folder, "env": os.environ | env, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, *arguments], check=False, **options)
    assert done.returncode == 0, (arguments, done.stderr[-2000:])


def finite_commands(page):
    return [words for words in commands(page) if not ONLY_PARSED.search(" ".join(words))]


def test_the_readmes_examples_run_with_no_network(tmp_path):
    code, lines = blocks(README, "python"), finite_commands(README)
    assert code and lines == commands(README) != []
    for call in (["-c", RUN, *code], *(["-m", "apps", *words] for words in lines)):
        run(call, tmp_path, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))


def write_users_files(folder):
    folder.mkdir()
    prose = "\n".join(" ".join(each) for each in open_corpus("demo-corpus").documents())
    for name in ("books/one.txt", "novel.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(prose)
    reviews = [(row.text, row.label) for row in lab.read_examples("demo-sentiment")]
    pd.DataFrame(reviews, columns=["text", "Stars"]).to_excel(folder / "reviews.xlsx", index=False)
    sections = ["Business", "Sport"] * 10 + ["Buisness", "?", "N/A"]
    news = [(f"Headline {n}", f"Story number {n}.", each) for n, each in enumerate(sections)]
    pd.DataFrame(news, columns=["Title", "Body", "label"]).to_csv(folder / "news.csv", index=False)
    questions = [(row.text, row.label) for row in lab.read_examples("demo-question-types")]
    pd.DataFrame(questions, columns=["text", "label"]).to_csv(folder / "my-questions.csv")
    things = [f"{a}{b}" for a in "bcdfhm" for b in ("at", "an", "ill", "og")]
    plurals = "".join(f"{thing},{thing}s\n" for thing in things)
    (folder / "plurals.csv").write_text(f"input,output\n{plurals}")
    sentence = "1\tThe\t_\tDET\t_\t_\t2\tdet\t_\t_\n2\tcat\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
    (folder / "mine.conllu").write_text(sentence * 40)
    lab.export("word2vec-mini", folder / "glove.txt")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if blocks(page, "python")], ids=lambda page: page.stem
)
def test_examples_run(page, tmp_path, shared_data, published):
    published("bert-tiny")
    for folder, calls in (
        ("shell", [["-m", "apps", *words] for words in finite_commands(page)]),
        ("python", [["-c", RUN, *blocks(page, "python")]]),
    ):
        write_users_files(folder := tmp_path / folder)
        for call in calls:
            run(call, folder, TRANSFER_LAB_DATA=str(shared_data))
