"""The server in a process of its own, with pygls's client at the other end."""

import asyncio
import sys
from collections import defaultdict
from contextlib import asynccontextmanager

import pytest
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument

PATIENCE = 60
DAG = """\
from datetime import datetime
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
with DAG("d", start_date=datetime(2024, 1, 1), schedule="@daily", catchup=False):
    BashOperator(
        task_id="t",
        bash_command="echo 🌍 ``` {{ var.value.api_token }} {{ MACRO }}",
    )
    PythonOperator(task_id="never_run", python_callable=lambda: 1 / 0)
"""
CORRECT, MISSPELT = DAG.replace("MACRO", "ds_nodash"), DAG.replace("MACRO", "ds_no_dash")


class Editor(LanguageClient):
    def __init__(self, root):
        super().__init__("editor", "1")
        self.root = root
        self.document = lsp.TextDocumentIdentifier((root / "dags/d.py").as_uri())
        self._published = defaultdict(asyncio.Queue)

        @self.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self._published[params.uri].put_nowait(list(params.diagnostics))

        @self.feature(lsp.WINDOW_LOG_MESSAGE)
        def logged(params):
            assert "Traceback" not in params.message

    async def shown(self, rules, name="dags/d.py"):
        """Wait until the file's diagnostics are those of these rules."""
        queue = self._published[(self.root / name).as_uri()]
        while True:
            diagnostics = await queue.get()
            if [each.code for each in diagnostics] == rules:
                return diagnostics

    def type(self, text):
        document = lsp.VersionedTextDocumentIdentifier(2, self.document.uri)
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def save(self, text):
        self.type(text)
        (self.root / "dags/d.py").write_text(text)
        self.text_document_did_save(lsp.DidSaveTextDocumentParams(self.document))

    async def hover(self, line):
        found = await self.text_document_hover_async(lsp.HoverParams(self.document, lsp.Position(line, 9)))
        return found and found.contents.value

    async def actions(self, diagnostic):
        params = lsp.CodeActionParams(self.document, diagnostic.range, lsp.CodeActionContext([diagnostic]))
        return list(await self.text_document_code_action_async(params))


@pytest.fixture
def editing(write):
    @asynccontextmanager
    async def open_file(text):
        root = write({"dags/d.py": text, "dagcheck.yml": "variables: {api_token: Zq81xKfm27LpWv93}"})
        editor = Editor(root)
        await editor.start_io(sys.executable, "-m", "dagcheck", "server", "--airflow=2.11")
        try:
            async with asyncio.timeout(PATIENCE):
                folders = [lsp.WorkspaceFolder(root.as_uri(), "project")]
                start = lsp.InitializeParams(lsp.ClientCapabilities(), workspace_folders=folders)
                await editor.initialize_async(start)
                editor.initialized(lsp.InitializedParams())
                item = lsp.TextDocumentItem(editor.document.uri, "python", 1, text)
                editor.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
                yield editor
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()
        assert editor._server.returncode == 0

    return open_file


def test_a_finding_shows_on_open_and_its_fix_clears_it(editing):
    async def session():
        async with editing(MISSPELT) as editor:
            (diagnostic,) = await editor.shown(["template-undefined"])
            assert (diagnostic.range.start.line, diagnostic.severity) == (7, lsp.DiagnosticSeverity.Error)
            assert "did you mean 'ds_nodash'" in diagnostic.message

            (action,) = await editor.actions(diagnostic)
            (edit,) = action.edit.changes[editor.document.uri]
            buffer = TextDocument(editor.document.uri, MISSPELT)
            buffer.apply_change(lsp.TextDocumentContentChangePartial(edit.range, edit.new_text))
            assert buffer.source == CORRECT

            editor.save(buffer.source)
            await editor.shown([])

    asyncio.run(session())


def test_hover_shows_the_rendered_fields_without_secrets(editing):
    async def session():
        async with editing(CORRECT) as editor:
            await editor.shown([])
            text = await editor.hover(6)
            assert "Task `t` of DAG `d`, rendered for ds 2024-01-01" in text
            assert "````bash\necho 🌍 ``` *** 20240101\n````" in text
            assert await editor.hover(1) is None

    asyncio.run(session())


def test_unsaved_text_gets_no_fix_and_no_hover_that_were_meant_for_the_saved_one(editing):
    async def session():
        async with editing(MISSPELT) as editor:
            (diagnostic,) = await editor.shown(["template-undefined"])
            editor.type("\n" + MISSPELT)
            assert await editor.actions(diagnostic) == []
            assert await editor.hover(6) is None

    asyncio.run(session())


def test_it_survives_half_typed_files_and_follows_changes_made_outside_the_editor(editing):
    async def session():
        async with editing(CORRECT) as editor:
            await editor.shown([])
            editor.save(CORRECT[:-20])
            await editor.shown(["import-error"])

            (editor.root / "dagcheck.yml").write_text("variables: [")
            await editor.shown(["configuration"], "dagcheck.yml")
            await editor.shown([])

            (editor.root / "dagcheck.yml").unlink()
            await editor.shown([], "dagcheck.yml")
            editor.save(MISSPELT)
            await editor.shown(["template-undefined"])

    asyncio.run(session())
