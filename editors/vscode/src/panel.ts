// A page shown beside the editor.

import * as vscode from "vscode";

/** One tab, reused for each page. */
export class Panel<Message = never> implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly type: string,
    /** Scripts run only in a panel that listens to them. */
    private readonly onMessage?: (message: Message) => void,
  ) {}

  /** Leaves the keyboard in the model. */
  show(title: string, html: string): void {
    this.panel ??= this.open(title);
    this.panel.title = title;
    this.replace(html);
    this.panel.reveal(undefined, true);
  }

  replace(html: string): void {
    if (this.panel) {
      this.panel.webview.html = html;
    }
  }

  post(message: unknown): void {
    void this.panel?.webview.postMessage(message);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private open(title: string): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      this.type,
      title,
      { viewColumn: columnForPages(), preserveFocus: true },
      {
        enableScripts: this.onMessage !== undefined,
        localResourceRoots: [],
        enableFindWidget: true,
        retainContextWhenHidden: true,
      },
    );
    panel.webview.onDidReceiveMessage((message) => this.onMessage?.(message));
    panel.onDidDispose(() => {
      this.panel = undefined;
    });
    return panel;
  }
}

/** Results and the graph share a column, so that the model is not squeezed by a third. */
function columnForPages(): vscode.ViewColumn {
  const isOurs = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputWebview && /\bstan\./.test(input.viewType);
  const group = vscode.window.tabGroups.all.find(({ activeTab }) => activeTab && isOurs(activeTab));
  return group?.viewColumn ?? vscode.ViewColumn.Beside;
}
