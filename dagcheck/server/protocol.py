"""The conversation with the editor."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from dagcheck import __version__
from dagcheck.server.documents import Documents, path_of
from dagcheck.server.hover import hover_text
from dagcheck.server.projects import OpenProject
from dagcheck.worker.host.launcher import Launcher

LOOK_EVERY = 1.0  # seconds. Files also change outside the editor, as in a `git checkout`.


class Server(LanguageServer):
    def __init__(self, paths: Sequence[str], options: dict[str, Any], launcher: Launcher | None) -> None:
        super().__init__("dagcheck", __version__)
        self._paths = tuple(paths)
        self._options = options
        self._launcher = launcher
        self._projects: dict[tuple[str, ...], OpenProject] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._awaited: set[str] = set()
        self._one_check = asyncio.Lock()
        self._saved = asyncio.Event()
        self._watcher: asyncio.Task[None] | None = None

    def check_soon(self, uri: str) -> None:
        """Check again, and publish this file's findings even if they are the same: editors drop them."""
        self._awaited.add(uri)
        self._watcher = self._watcher or asyncio.create_task(self._watch())
        self._saved.set()

    async def code_actions(self, file: str, span: lsp.Range) -> list[lsp.CodeAction]:
        await self._refresh()
        documents = Documents(self.workspace)
        return [
            action
            for project in self._projects.values()
            for finding in project.findings
            if finding.fix and span.start.line < finding.location.line <= span.end.line + 1
            if os.path.realpath(finding.location.file) == file
            for action in documents.actions(finding)
        ]

    async def hover(self, file: str, line: int) -> lsp.Hover | None:
        await self._refresh()
        async with self._one_check:
            reports = [project.report for project in self._projects.values() if project.report is not None]
            for report in reports if Documents(self.workspace).is_saved(file) else ():
                if text := await asyncio.to_thread(hover_text, report, file, line):
                    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text))
        return None

    def close_projects(self) -> None:
        for project in self._projects.values():
            project.close()

    async def _watch(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._saved.wait(), LOOK_EVERY)
            self._saved.clear()
            await self._refresh()

    async def _refresh(self) -> None:
        async with self._one_check:
            awaited, self._awaited = self._awaited, set()
            has_changed = self._follow_workspace()
            for project in self._projects.values():
                if await asyncio.to_thread(project.refresh):
                    has_changed = True
                    for problem in project.problems:
                        self.window_log_message(lsp.LogMessageParams(lsp.MessageType.Warning, problem))
            if has_changed or awaited:
                self._publish(awaited)

    def _follow_workspace(self) -> bool:
        """Open and close projects as the editor's folders come and go, and say whether any was closed."""
        folders = [path_of(folder.uri) for folder in self.workspace.folders.values()]
        wanted = [self._paths] if self._paths else [(folder,) for folder in folders]
        wanted = wanted or [(self.workspace.root_path or os.getcwd(),)]
        gone = self._projects.keys() - wanted
        for paths in gone:
            self._projects.pop(paths).close()
        for paths in wanted:
            if paths not in self._projects:
                launcher, self._launcher = self._launcher, None
                self._projects[paths] = OpenProject(paths, self._options, launcher)
        return bool(gone)

    def _publish(self, awaited: set[str]) -> None:
        documents, current = Documents(self.workspace), defaultdict(list)
        for project in self._projects.values():
            for finding in project.findings:
                current[documents.uri(finding.location.file)].append(documents.diagnostic(finding))
        for uri in sorted(current.keys() | self._published.keys() | awaited):
            diagnostics = current.get(uri, [])
            if uri in awaited or diagnostics != self._published.get(uri):
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics))
        self._published = dict(current)


def serve(paths: Sequence[str], options: dict[str, Any], launcher: Launcher | None = None) -> None:
    server = Server(paths, options, launcher)

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        server.check_soon(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        server.check_soon(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
    async def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        return await server.code_actions(path_of(params.text_document.uri), params.range)

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        return await server.hover(path_of(params.text_document.uri), params.position.line + 1)

    try:
        server.start_io()
    finally:
        server.close_projects()
